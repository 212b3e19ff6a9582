//! How a call asks its user a question.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Call, FieldSlot};
use crate::model::{Answer, Confirmation, Error, MAX_DEPTH, Question};
use crate::schema::{Decoder, RawInput};

impl Call {
    /// Asks the user to fill in a struct of strings, numbers, booleans and enums. `key` names the question.
    ///
    /// This never waits. If there is no answer yet, it returns an error, which the handler passes on with `?`. The
    /// surface then asks the user and **runs the handler again from the start**. So ask before you change anything. All
    /// questions that are asked before the first `?` are sent to the user together.
    ///
    /// ```
    /// use onefold::{Call, Error, capability};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Table {
    ///     /// How many are coming.
    ///     guests: u8,
    /// }
    ///
    /// /// Book a table.
    /// #[capability(mcp, cli)]
    /// fn book(call: &Call) -> Result<u8, Error> {
    ///     let Table { guests } = call.ask("table", "What kind of table?")?.accepted()?;
    ///     Ok(guests)
    /// }
    /// ```
    ///
    /// # Errors
    /// `input_required` if there is no answer yet, and `invalid_input` if the answer is not a valid `T`.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        key: &str,
        message: impl Into<String>,
    ) -> Result<Answer<T>, Error> {
        let slot = FieldSlot::<T>::WHOLE;
        let decoder = Decoder::new(&[slot.parameter]).map_err(Error::internal)?;
        if decoder.has_field_named_input() {
            return Err(Error::internal(format!("the answer to `{key}` must be a struct with named fields")));
        }
        match self.context().origin.answers.get(key) {
            Some(Answer::Accepted(json)) => {
                let decoded = decoder.decode(&RawInput::Lenient(json.to_string().into()), MAX_DEPTH);
                let answer = decoded.and_then(|arguments| slot.parse(&arguments, 0));
                answer.map(Answer::Accepted).map_err(|e| Error::invalid_input(format!("the answer to `{key}`: {e}")))
            }
            Some(Answer::Declined) => Ok(Answer::Declined),
            Some(Answer::Dismissed) => Ok(Answer::Dismissed),
            None => {
                let question =
                    Question { key: key.into(), message: message.into(), schema: decoder.schema.standalone() };
                let mut unanswered = self.unanswered();
                unanswered.retain(|earlier| earlier.key != key);
                unanswered.push(question);
                Err(Question::required(&unanswered))
            }
        }
    }

    /// [Asks](Self::ask) the user whether to continue. The answer `{"sure": true}` means yes.
    ///
    /// # Errors
    /// `refused`, with the reason `declined`, if the user does not confirm. It also has the errors of [`Self::ask`].
    pub fn confirm(&self, key: &str, message: impl Into<String>) -> Result<(), Error> {
        match self.ask(key, message)? {
            Answer::Accepted(Confirmation { sure: true }) => Ok(()),
            _ => Answer::Declined.accepted(),
        }
    }

    /// The error that carries all the questions asked, if there are any.
    pub(crate) fn input_required(&self) -> Option<Error> {
        let unanswered = self.unanswered();
        (!unanswered.is_empty()).then(|| Question::required(&unanswered))
    }
}
