//! The changes that a caller makes to its job: answering it and cancelling it.

use std::time::Duration;

use super::connection::params;
use super::formats::parse;
use super::runs::{cancelled, fail};
use super::{Store, StoredCall, StoredJob};
use crate::model::{Answer, Answers, Error, JobStatus, JsonAnswer, MAX_DEPTH, Question};
use crate::schema::{Decoder, Exact, RawInput};

impl Store {
    /// Takes the answers that the job waits for, and ignores any others. With the last one, the job is queued again.
    pub async fn answer(&self, id: &str, answers: &Answers) -> Result<StoredJob, Error> {
        let mut db = self.database.write().await?;
        let sql = "SELECT capability, questions, parked_call FROM onefold_jobs
            WHERE id = $1 AND status = 'input_required' {for update}";
        if let Some((capability, questions, call)) = db.row::<(String, String, String)>(sql, params![id]).await? {
            let (mut call, mut open): (StoredCall, Vec<Question>) =
                (parse(call.as_bytes())?, parse(questions.as_bytes())?);
            for question in open.extract_if(.., |question| answers.contains_key(&question.key)) {
                check_answer(&question, &answers[&question.key])?;
                call.answers.insert(question.key.clone(), answers[&question.key].clone());
            }
            match open.is_empty() {
                true => self.requeue(&mut db, id, &capability, &call, Duration::ZERO).await?,
                false => self.park(&mut db, id, &call, &open).await?,
            }
        }
        self.publish(db).await?;
        self.work.notify_one();
        self.reread(id).await
    }

    /// Ends a job that is not running. One that is running is signalled by its worker, and a finished one stays as it is.
    pub async fn cancel(&self, id: &str) -> Result<StoredJob, Error> {
        let mut db = self.database.write().await?;
        db.execute("DELETE FROM {queue} WHERE id = $1 AND status = 'Pending'", params![id]).await?;
        let sql = "UPDATE onefold_jobs SET is_cancelled = TRUE WHERE id = $1 AND expires_at IS NULL RETURNING status";
        if let Some((JobStatus::Queued | JobStatus::InputRequired,)) = db.row(sql, params![id]).await? {
            fail(&mut db, id, &cancelled()).await?;
        }
        self.publish(db).await?;
        self.reread(id).await
    }

    /// Removes a job that waits for answers. Returns false if it has had them meanwhile.
    pub async fn withdraw(&self, id: &str) -> Result<bool, Error> {
        let mut db = self.database.write().await?;
        let count =
            db.execute("DELETE FROM onefold_jobs WHERE id = $1 AND status = 'input_required'", params![id]).await?;
        self.publish(db).await.map(|()| count > 0)
    }
}

/// The handler would refuse a wrong answer too, but that would fail the job.
fn check_answer(Question { key, schema, .. }: &Question, answer: &JsonAnswer) -> Result<(), Error> {
    let Answer::Accepted(json) = answer else { return Ok(()) };
    let decoder = Decoder::of_schema(Exact::from_standalone(schema.clone())).map_err(Error::internal)?;
    let decoded = decoder.decode(&RawInput::Lenient(json.to_string().into()), MAX_DEPTH);
    decoded.map(drop).map_err(|cause| Error::invalid_input(format!("the answer to `{key}`: {cause}")))
}
