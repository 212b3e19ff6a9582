//! An operation's parameters and body. `binding` decides where each input field goes.

use http::HeaderName;
use http::header::{IF_MATCH, IF_NONE_MATCH};
use serde_json::{Map, Value, json};
use utoipa::openapi::example::{Example, ExampleBuilder};
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn, ParameterStyle};
use utoipa::openapi::request_body::{RequestBody, RequestBodyBuilder};
use utoipa::openapi::{ContentBuilder, Deprecated, RefOr, Required, Schema};

use super::response::takes_range;
use super::schemas::{Schemas, verbatim};
use super::upload;
use crate::binding::{Field, Form, NULL, Place, Route};

use crate::model::prose::nonempty;
use crate::model::{Case, Expected, Kind, PATCH_KEYWORD};
use crate::registry::{Direction, Entry};
use crate::schema::{Exact, Json, RawInput, Types, Validator, each_subschema_mut};

const JSON: &str = "application/json";

/// Keywords whose schemas describe the same value as the schema that holds them.
const IN_PLACE: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub(super) struct OperationRequest<'a> {
    entry: &'a Entry,
    route: Route,
    input: &'a Exact,
    schemas: &'a Schemas<'a>,
    /// The cases that can be used as examples, with their inputs. An example must match its schema.
    examples: Vec<(&'a Case, Json)>,
}

impl<'a> OperationRequest<'a> {
    pub fn new(entry: &'a Entry, route: Route, cases: &'a [Case], schemas: &'a Schemas) -> Self {
        let (shape, depth) = (entry.shape(), 128);
        let example = |case: &'a Case| {
            // The decoder's output replaces each alias with the field's name in the schema.
            let arguments = shape.decoder.decode(&RawInput::Strict(case.input.clone().into()), depth).ok()?;
            let input = Json::parse(arguments.whole(), depth).ok()?;
            route.write(&shape.fields, &input).is_ok().then_some((case, input))
        };
        Self { entry, route, input: shape.input(), schemas, examples: cases.iter().filter_map(example).collect() }
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        let fields = &self.entry.shape().fields;
        let named = fields.iter().filter(|field| self.place(&field.name) != Place::Body);
        let others = (fields.open && !self.route.takes_json(fields)).then(|| self.other_keys());
        let answers = self.entry.takes_call().then(|| self.answers());
        let parameters = named.map(|field| self.parameter(field)).chain(self.null_key()).chain(others);
        parameters.chain(self.conditions()).chain(self.idempotency_key()).chain(answers).collect()
    }

    fn place(&self, field: &str) -> Place {
        self.route.place(&self.entry.shape().fields, field)
    }

    /// Describes `null=FIELD`, if null means something else than leaving a key out for some field.
    fn null_key(&self) -> Option<Parameter> {
        let fields = &self.entry.shape().fields;
        let nullable = fields.iter().filter(|field| field.needs_null() && self.place(&field.name) == Place::Query);
        let names: Vec<_> = nullable.map(|field| &field.name).collect();
        let schema = json!({ "type": "array", "items": { "type": "string", "enum": names }, "uniqueItems": true });
        let parameter = ParameterBuilder::new()
            .name(NULL)
            .parameter_in(ParameterIn::Query)
            .description(Some("The fields to send as null."))
            .schema(Some(verbatim(schema)))
            .style(Some(ParameterStyle::Form))
            .explode(Some(true));

        (self.route.has_null_key(fields) && !names.is_empty()).then(|| parameter.build())
    }

    /// The conditions that Onefold checks itself, against the `ETag` of a query.
    fn conditions(&self) -> impl Iterator<Item = Parameter> {
        let conditions = [
            (IF_MATCH, "If-Match", "Fail with 412 unless the `ETag` is one of these."),
            (IF_NONE_MATCH, "If-None-Match", "Send no output if the `ETag` is one of these."),
        ];
        let is_checked = self.entry.kind == Kind::Query && self.entry.sends_etag();
        let checked =
            conditions.into_iter().filter(move |(header, ..)| is_checked && !self.route.headers.binds(header));
        let ranges = [
            ("Range", "Send only these bytes, as in `bytes=1000-`."),
            ("If-Range", "Ignore `Range` unless the `ETag` is this one."),
        ];
        let ranges = ranges.into_iter().filter(|_| takes_range(self.entry, self.route));
        let all = checked.map(|(_, name, description)| (name, description)).chain(ranges);
        all.map(|(name, description)| header_parameter(name, description).build())
    }

    fn idempotency_key(&self) -> Option<Parameter> {
        let lifetime = self
            .entry
            .idempotency
            .filter(|_| !self.route.headers.binds(&HeaderName::from_static("idempotency-key")))?;
        let description = format!(
            "Makes a retry safe. For {}, the same key and input get the first response again.",
            humantime::format_duration(lifetime)
        );
        let schema = verbatim(json!({ "type": "string", "pattern": "^[ -~]{1,255}$" }));
        Some(header_parameter("Idempotency-Key", &description).schema(Some(schema)).build())
    }

    /// A note for the operation's description, about a rule that parameters cannot express.
    pub fn caveat(&self) -> &'static str {
        let has_forms = IN_PLACE.iter().any(|keyword| self.input.keyword(&self.input.root, keyword).is_some());
        match has_forms && !self.route.takes_json(&self.entry.shape().fields) {
            true => "The input has several forms, and the parameters of one request must together make one of them.",
            false => "",
        }
    }

    fn parameter(&self, field: &Field) -> Parameter {
        let place = self.place(&field.name);
        if let (Place::Header(header), true) = (place, self.route.headers.if_match == Some(&field.name)) {
            let description = format!("{}\n\nSend it as an `ETag`, in quotes.", field.description);
            return header_parameter(header, description.trim()).required(required(field.required)).build();
        }
        let (name, parameter_in) = match place {
            Place::Path => (&*field.name, ParameterIn::Path),
            Place::Header(header) => (header, ParameterIn::Header),
            Place::Query | Place::Body => (&*field.name, ParameterIn::Query),
        };
        let in_path = place == Place::Path;
        // A list whose key is absent is read as empty.
        let may_be_empty =
            field.form == Form::List && self.input.keyword(&field.schema, "minItems").is_none_or(|least| least == 0);
        let is_deprecated = self.input.keyword(&field.schema, "deprecated").is_some_and(|flag| flag == true);
        let mut description = field.description.clone();
        if self.route.path.ends_with(&format!("{{*{}}}", field.name)) {
            description += "\n\nIt is the rest of the path, and may hold slashes.";
        }
        let parameter = ParameterBuilder::new()
            .name(name)
            .parameter_in(parameter_in)
            .required(required(in_path || (field.required && !may_be_empty)))
            .description(nonempty(description.trim()))
            .deprecated(is_deprecated.then_some(Deprecated::True));
        let examples =
            self.examples(|_, input| input.get(&field.name).and_then(exactly).filter(|value| !value.is_null()));
        if field.form == Form::Json {
            let content = ContentBuilder::new().schema(Some(self.publish(field.schema.clone())));
            return parameter.content(JSON, content.examples_from_iter(examples).build()).build();
        }
        let mut schema = field.schema.clone();
        without_null(&mut schema);
        if in_path && self.input.types(&schema) == Types::STRING && self.input.choices(&schema).is_none() {
            schema.as_object_mut().map(|schema| schema.entry("minLength").or_insert(1.into()));
        }
        let examples: Map<_, _> =
            examples.into_iter().map(|(name, example)| (name.to_owned(), json!(example))).collect();
        parameter
            .schema(Some(self.publish(schema)))
            .style((field.form == Form::List).then_some(ParameterStyle::Form))
            .explode((field.form == Form::List).then_some(true))
            // utoipa has no field for a parameter's named examples.
            .extensions((!examples.is_empty()).then(|| [("examples", examples)].into_iter().collect()))
            .build()
    }

    /// Describes a query string that accepts arbitrary keys. OpenAPI expresses this as an exploded object.
    fn other_keys(&self) -> Parameter {
        let fields = &self.entry.shape().fields;
        let mut schema = json!({ "type": "object" });
        for keyword in ["patternProperties", "propertyNames", "additionalProperties", "unevaluatedProperties"] {
            if let Some(rule) = self.input.keyword(&self.input.root, keyword) {
                schema[keyword.replace("unevaluated", "additional")] = rule.clone();
            }
        }
        let name = std::iter::successors(Some("others".to_owned()), |name| Some(format!("{name}_")));
        ParameterBuilder::new()
            .name(name.into_iter().find(|name| fields.get(name).is_none()).unwrap_or_default())
            .parameter_in(ParameterIn::Query)
            .description(Some("Any further fields, each as a query key of its own."))
            .schema(Some(self.publish(schema)))
            .style(Some(ParameterStyle::Form))
            .explode(Some(true))
            .build()
    }

    fn answers(&self) -> Parameter {
        let examples = self.examples(|case, _| case.answers_up_front());
        let content =
            ContentBuilder::new().schema(Some(verbatim(json!({ "type": "object" })))).examples_from_iter(examples);
        let description = "Answers to the questions that the call may ask, by key; `null` declines. \
                           A question without one fails the call with `input_required`, whose `data` lists it.";
        ParameterBuilder::new()
            .name("Onefold-Answers")
            .parameter_in(ParameterIn::Header)
            .description(Some(description))
            .content(JSON, content.build())
            .build()
    }

    pub fn body(&self) -> Option<RequestBody> {
        let fields = &self.entry.shape().fields;
        let in_body = |name: &str| self.place(name) == Place::Body;
        if fields.has_uploads {
            return Some(upload::body(fields));
        }
        if !self.route.takes_json(fields) || !(fields.open || fields.iter().any(|field| in_body(&field.name))) {
            return None;
        }
        let mut schema = self.input.root.clone();
        fields.iter().filter(|field| !in_body(&field.name)).for_each(|field| self.omit(&field.name, &mut schema, 32));
        // A missing body is read as `{}`.
        let validator = Validator::new(&Exact { root: schema.clone(), ..self.input.clone() });
        let is_optional = validator.is_ok_and(|validator| validator.problems(&Json::Object(Vec::new())).is_empty());
        let examples = self.examples(|_, input| {
            exactly(&Json::Object(input.members().iter().filter(|(name, _)| in_body(name)).cloned().collect()))
        });
        let content = ContentBuilder::new().schema(Some(self.publish(schema))).examples_from_iter(examples);
        Some(RequestBodyBuilder::new().required(Some(required(!is_optional))).content(JSON, content.build()).build())
    }

    /// Removes a member from every variant of an object. Named types that have the member are inlined first.
    fn omit(&self, name: &str, schema: &mut Value, hops: usize) {
        if hops == 0 || self.input.properties(schema).iter().all(|property| property.name != name) {
            return;
        }
        let target = self.input.target(schema).and_then(Value::as_object).cloned();
        let Value::Object(keywords) = schema else { return };
        if let Some(target) = target {
            keywords.shift_remove("$ref");
            if target.keys().any(|keyword| keywords.contains_key(keyword) && keyword != "description") {
                *schema = json!({ "allOf": [target, keywords] });
            } else {
                *schema = target.into_iter().chain(std::mem::take(keywords)).collect();
            }
            return self.omit(name, schema, hops - 1);
        }
        keywords.get_mut("properties").and_then(Value::as_object_mut).map(|members| members.shift_remove(name));
        if let Some(Value::Array(names)) = keywords.get_mut("required") {
            names.retain(|required| required != name);
        }
        keywords.retain(|keyword, value| keyword != "examples" && (keyword != "required" || *value != json!([])));
        // The member may be the tag that made the variants mutually exclusive, so `oneOf` becomes `anyOf`.
        if !keywords.contains_key("anyOf")
            && let Some(forms) = keywords.shift_remove("oneOf")
        {
            keywords.insert("anyOf".into(), forms);
        }
        each_subschema_mut(schema, &mut |keyword, form| {
            if IN_PLACE.contains(&keyword) {
                self.omit(name, form, hops - 1);
            }
        });
    }

    fn publish(&self, schema: Value) -> RefOr<Schema> {
        self.schemas.publish(self.entry, Direction::Input, schema)
    }

    /// An example for each case that has a value for some part of the request.
    fn examples(&self, part: impl Fn(&Case, &Json) -> Option<Value>) -> Vec<(&str, Example)> {
        let example = |(case, input): &(&'a Case, Json)| {
            let outcome = match &case.expected {
                Expected::Success => "Succeeds.".into(),
                Expected::Returns(output) => format!("Succeeds, with an output that holds {output}"),
                Expected::Fails(code) if self.entry.job.is_some() => {
                    format!("It is refused, or its job fails, with `{code}`.")
                }
                Expected::Fails(code) => format!("Fails with {} `{code}`.", self.entry.failure_status(case, *code)),
            };
            let example =
                ExampleBuilder::new().summary(&case.name).description(outcome).value(Some(part(case, input)?));
            Some((case.name.as_str(), example.build()))
        };
        self.examples.iter().filter_map(example).collect()
    }
}

fn header_parameter(name: &str, description: &str) -> ParameterBuilder {
    let schema = verbatim(json!({ "type": "string" }));
    ParameterBuilder::new()
        .name(name)
        .parameter_in(ParameterIn::Header)
        .description(Some(description))
        .schema(Some(schema))
}

fn required(is_required: bool) -> Required {
    if is_required { Required::True } else { Required::False }
}

/// Removes null from a schema. A parameter is left out instead, or named by `null=`.
fn without_null(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    keywords.retain(|keyword, value| keyword != PATCH_KEYWORD && (keyword != "default" || !value.is_null()));
    for keyword in ["type", "enum", "anyOf"] {
        let is_null =
            |item: &Value| if keyword == "enum" { item.is_null() } else { item == "null" || item["type"] == "null" };
        let Some(Value::Array(items)) = keywords.get_mut(keyword) else { continue };
        if !items.iter().all(is_null) {
            items.retain(|item| !is_null(item));
        }
        match (keyword, &items.clone()[..]) {
            ("type", [only]) => keywords[keyword] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                keywords.shift_remove(keyword);
                *keywords = only.clone().into_iter().chain(std::mem::take(keywords)).collect();
            }
            _ => {}
        }
    }
}

/// Converts JSON to a `Value`. Returns `None` if that would round one of its numbers.
fn exactly(json: &Json) -> Option<Value> {
    serde_json::from_str(&json.to_string()).ok().filter(|value| json.equals(value))
}
