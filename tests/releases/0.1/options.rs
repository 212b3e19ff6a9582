//! Every option of the attribute and of `module!`, and every way to build an app.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use onefold::axum::routing::get;
use onefold::http::HeaderMap;
use onefold::serde_json::json;
use onefold::{App, Call, Caller, Code, Error, Fixture, Next, Reply, Surface, clap};

pub trait Sign: Send + Sync {
    fn text(&self) -> &str;
}

impl Sign for &str {
    fn text(&self) -> &str {
        self
    }
}

pub struct Owner(String);
pub struct Visitor(String);

#[derive(clap::Args)]
struct Arguments {
    /// Whose shop it is.
    #[arg(long, default_value = "nobody")]
    owner: String,
}

async fn visitor(call: Call) -> Result<Visitor, Error> {
    Ok(Visitor(call.caller().id().into()))
}

pub fn app() -> App {
    onefold::app!(shop)
        .include(onefold::capabilities!(door))
        .name("release")
        .version("0.1.0")
        .description("A shop.")
        .instructions("Look before you buy.")
        .tool_prefix("my")
        .settings(|settings| settings.max_depth = 64)
        .state(AtomicU64::new(0))
        .shared::<dyn Sign>(Arc::new("open"))
        .state_with(async |arguments: Arguments| Ok::<_, Error>(Owner(arguments.owner)))
        .per_call(visitor)
        .fixture(async || {
            let fixture = Fixture::new().state(AtomicU64::new(0)).state(Owner("fixture".into()));
            Ok(fixture.shared::<dyn Sign>(Arc::new("open")).per_call(visitor))
        })
        .middleware(async |call: Call, next: Next| match call.input() {
            br#"{"item":"free"}"# => Reply::new("nothing to pay"),
            _ => next.run().await.inspect(|reply| assert!(!reply.json().is_empty())),
        })
        .authenticator(async |headers: HeaderMap| Ok(headers.contains_key("x-key").then(|| Caller::new("keyed"))))
        .cache_key(|call: &Call| call.surface().to_string())
        .routes(|api| api.route("/", get("Welcome")))
}

pub fn hold() {
    app().check();
    let client = app().client();
    for surface in [Surface::Direct, Surface::Mcp, Surface::Http, Surface::Cli] {
        assert_eq!(client.call(surface, "shop.price", json!({ "item": "tea" })), Ok(json!(300)));
        assert_eq!(client.call(surface, "shop.cheap", json!({ "item": "free" })), Ok(json!("nothing to pay")));
        let refused = client.call_case(surface, "shop.close", onefold::Case::new("no", ()).answering("sure", ()));
        assert_eq!(refused.unwrap_err().reason(), Some("declined"));
        let stranger = client.acting_as(Caller::new("stranger"));
        assert_eq!(stranger.call(surface, "sign", ()), Ok(json!("open for stranger, at fixture's")));
        assert_eq!(stranger.call(surface, "shop.price", json!({ "item": "tea" })).unwrap_err().code(), Code::Forbidden);
    }
}

mod shop {
    use onefold::{Answer, Case, Cases, Content, Cursor, File, Messages, Page, capability, tracing::Level};
    use schemars::JsonSchema;
    use serde::{Deserialize, Serialize};

    use super::*;

    onefold::module! {
        /// Things to buy.
        shop, tags = ["shop"], stability = implemented, benchmark = waived("most have no case"), scopes = ["shop:use"],
        idempotent = false, destructive = false, open_world = false,
    }

    /// Look up a price.
    #[capability(
        mcp = "price",
        http = "GET /prices/{item}",
        cli = "price <item>",
        resource = "shop://price/{item}",
        complete(item = items),
        render = in_euros,
        cases = price_cases,
        benchmark = required,
        stability = behaviorally_verified,
        cache = "30s",
        timeout = "5s",
        scopes = ["shop:look"],
        tags = ["prices"],
        idempotent,
        open_world,
        inline
    )]
    fn price(
        /// What to buy.
        item: String,
    ) -> Result<u32, Error> {
        (item == "tea").then_some(300).ok_or_else(|| Error::not_found("we only have tea"))
    }

    fn items(typed: &str) -> Vec<String> {
        vec![format!("{typed}ea")]
    }

    fn in_euros(cents: &u32) -> String {
        format!("{} euros", cents / 100)
    }

    fn price_cases() -> Vec<Case> {
        vec![
            Case::new("tea", json!({ "item": "tea" })).returns(300),
            Case::new("coffee", json!({ "item": "coffee" })).fails(Code::NotFound),
        ]
    }

    /// Say what to pay.
    #[capability(mcp, http = "PUT /cheap/{*item}", cli, stability = deprecated, cache = off, open_world = false)]
    async fn cheap(item: String) -> onefold::anyhow::Result<String> {
        Ok(format!("little for {item}"))
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Order {
        /// Who orders.
        name: String,
        /// What they want.
        #[serde(default)]
        items: Vec<String>,
    }

    impl Cases for Order {
        fn cases() -> Vec<Case> {
            vec![Case::new("two", Self { name: "ada".into(), items: vec!["tea".into(); 2] }).returns(2)]
        }
    }

    /// Order some things.
    #[capability(
        mcp,
        http = "POST /orders",
        status = 201,
        cli = "order <name> [items]...",
        kind = command,
        benchmark = required_when(is_new),
        stability = experimental
    )]
    fn order(sold: &AtomicU64, call: &Call, input: Order) -> std::io::Result<usize> {
        call.progress(1, Some(1), "packing");
        call.log(Level::INFO, format_args!("packed for {}", input.name));
        call.notices().resource_updated("shop://price/tea");
        sold.fetch_add(1, Ordering::Relaxed);
        Ok(input.items.len())
    }

    fn is_new(sold: &AtomicU64) -> bool {
        sold.load(Ordering::Relaxed) == 0
    }

    /// Count the words of a note.
    #[capability(mcp = none, http = "PATCH /notes", cli = "note <@text>", kind = query)]
    fn note(text: String) -> usize {
        text.split_whitespace().count()
    }

    /// Close the shop.
    #[capability(mcp, http = "DELETE /shop", cli = "close", destructive, cases = close_cases)]
    fn close(call: &Call) -> Result<(), Error> {
        call.confirm("sure", "Close the shop?")
    }

    fn close_cases() -> Vec<Case> {
        vec![Case::new("sure", ()).answering("sure", json!({ "sure": true }))]
    }

    #[derive(Deserialize, JsonSchema)]
    struct Size {
        cups: u8,
    }

    /// Pour some tea.
    #[capability(mcp, http = none, cli = "pour")]
    fn pour(call: &Call) -> Result<u8, Error> {
        Ok(match call.ask("size", "How much?")? {
            Answer::Accepted(Size { cups }) => cups,
            Answer::Declined | Answer::Dismissed => 0,
        })
    }

    /// List the shelves.
    #[capability(mcp, http = "GET /shelves", cli = none)]
    fn shelves(cursor: Option<Cursor>) -> Result<Page<u32>, Error> {
        Page::of(1..=3, cursor.as_ref(), 2)
    }

    /// Give a label.
    #[capability(http = "GET /labels/{name}", resource = "shop://label/{+name}", cli = "label <name>")]
    fn label(name: String) -> File {
        File::new("text/plain", name)
    }

    /// Show the window.
    #[capability(mcp, kind = query)]
    fn window() -> Content {
        Content::new().text("Tea").file(File::new("text/plain", "tea"))
    }

    /// Ask for advice.
    #[capability(prompt, complete(item = sold_items))]
    fn advice(item: String) -> String {
        format!("Is {item} good?")
    }

    fn sold_items(sold: &AtomicU64, _: &str) -> Vec<String> {
        vec![sold.load(Ordering::Relaxed).to_string()]
    }

    /// Haggle.
    #[capability(prompt = "haggle")]
    fn haggle() -> Messages {
        Messages::new().user("Too dear.").assistant("It is good tea.")
    }
}

mod door {
    use onefold as framework;

    use super::*;

    framework::module! { door, crate = framework }

    /// Read the sign.
    #[framework::capability(mcp, http = "GET /sign", cli, id = "sign", public, crate = framework)]
    fn read(sign: &dyn Sign, visitor: &Visitor, owner: &Owner) -> String {
        format!("{} for {}, at {}'s", sign.text(), visitor.0, owner.0)
    }
}
