//! An app whose names, types and text are hard on its documents.

use onefold::{App, Call, Case, Code, Error, File, capability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Markup for each language that a page is written in.
pub const AWKWARD: &str = "<img src=x onerror=alert(1)> it's `a|b` ``` $(exit 9) \"é\" \\";

pub fn app() -> App {
    onefold::app!(self).description("Books, shelves and orders.")
}

/// Its page must not replace the reference's own index.
#[capability(id = "index", mcp, http = "GET /", public)]
fn index() -> &'static str {
    "welcome"
}

mod books {
    use std::collections::BTreeMap;

    use super::*;

    onefold::module! {
        /// What the shop has in stock.
        books, tags = ["stock"],
    }

    /// Whether a book can be had.
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "snake_case")]
    pub enum Status {
        /// On a shelf.
        InStock,
        /// Sold out | for good.
        OutOfPrint,
    }

    /// A book, as [`Shelf`] holds it.
    ///
    /// ```
    /// # let hidden = 1;
    /// let title = "Emma";
    /// ```
    #[derive(Serialize, Deserialize, JsonSchema)]
    pub struct Book {
        /// What is on the cover.
        #[schemars(length(max = 200))]
        title: String,
        /// Width and height.
        size: Option<(u16, u16)>,
        status: Status,
    }

    /// Books, and smaller shelves.
    #[derive(Serialize, JsonSchema)]
    struct Shelf {
        books: Vec<Book>,
        shelves: Vec<Shelf>,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Years {
        from: u16,
        to: u16,
    }

    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Query {
        /// Subjects, all of which a book must have.
        subject: Vec<String>,
        status: Option<Status>,
        years: Option<Years>,
        #[schemars(range(max = 100))]
        limit: Option<u32>,
    }

    fn searches() -> Vec<Case> {
        let narrow = json!({ "subject": ["sea", "a&b"], "status": "in_stock", "years": { "from": 1800, "to": 1900 } });
        vec![
            Case::new("narrow", &narrow).returns(&narrow),
            Case::new("too-many", json!({ "subject": [], "limit": 500 })).fails(Code::InvalidInput),
        ]
    }

    /// Search the stock.
    #[capability(mcp, http = "GET /books", cli, public, cache = "30s", cases = searches)]
    fn search(input: Query) -> Query {
        input
    }

    fn edits() -> Vec<Case> {
        vec![
            Case::new("retitle", json!({ "isbn": "0-14", "title": "Emma", "status": "in_stock" }))
                .returns(json!({ "title": "Emma" })),
            Case::new("unknown", json!({ "isbn": "0", "title": "", "status": "in_stock" })).fails(Code::NotFound),
        ]
    }

    /// Replace a book's record.
    ///
    /// ```
    /// let isbn = "0-14";
    /// ```
    #[capability(mcp, http = "PUT /books/{isbn}", cli = "books put <isbn>", cases = edits)]
    fn put(isbn: String, input: Book) -> Result<Book, Error> {
        if isbn == "0" { Err(Error::not_found("no book has this ISBN")) } else { Ok(input) }
    }

    /// List the shelves.
    #[capability(http = "GET /shelves", stability = deprecated, benchmark = waived("nobody calls it"))]
    fn shelves() -> Shelf {
        Shelf { books: Vec::new(), shelves: Vec::new() }
    }

    /// Fetch a cover.
    #[capability(http = "GET /covers/{*path}")]
    fn cover(path: String) -> File {
        File::new("application/pdf", path).with_name("cover.pdf")
    }

    /// Draw a book's spine, which only a model may ask for.
    #[capability(mcp, kind = query)]
    fn spine() -> File {
        let picture =
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="12" height="90"><script>alert(1)</script></svg>"#;
        File::new("image/svg+xml", picture).with_name("spine.svg")
    }

    /// Add up copies by title.
    #[capability(http = "GET /copies")]
    fn copies(input: BTreeMap<String, u8>) -> u64 {
        input.into_values().map(u64::from).sum()
    }
}

mod orders {
    use super::*;

    /// How far an order is.
    #[derive(Serialize, JsonSchema)]
    enum Status {
        Paid,
    }

    /// How to pay.
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "by", rename_all = "snake_case")]
    enum Payment {
        /// With a card.
        Card { number: String },
        /// At the till.
        Cash,
    }

    #[derive(Serialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Item {
        Book(books::Book),
    }

    /// Show what was ordered last.
    #[capability(mcp, kind = query)]
    fn last() -> Option<Item> {
        serde_json::from_value(json!({ "title": "Emma", "status": "in_stock" })).ok().map(Item::Book)
    }

    #[derive(Serialize, JsonSchema)]
    struct Receipt {
        status: Status,
        stock: books::Status,
        paid: Payment,
    }

    /// Pay for an order.
    #[capability(http = "POST /payments/{by}", status = 201)]
    fn pay(input: Payment) -> Receipt {
        Receipt { status: Status::Paid, stock: books::Status::InStock, paid: input }
    }

    /// Tell how far an order is.
    #[capability(http = "GET /orders/status")]
    fn status() -> Status {
        Status::Paid
    }

    #[derive(Deserialize, JsonSchema)]
    struct Reason {
        #[schemars(length(max = 200))]
        why: String,
    }

    fn cancellations() -> Vec<Case> {
        vec![
            Case::new("explained", json!({ "order": 7 }))
                .answering("reason", json!({ "why": AWKWARD }))
                .returns(AWKWARD),
        ]
    }

    /// Cancel an order, once the user has said why.
    #[capability(mcp, http = "DELETE /orders/{order}", cli, cases = cancellations)]
    async fn cancel(call: &Call, order: u32) -> Result<String, Error> {
        Ok(call.ask::<Reason>("reason", format!("Why cancel {order}?"))?.accepted()?.why)
    }

    fn notes() -> Vec<Case> {
        let case = |name, text: &str| Case::new(name, json!({ "text": text })).returns(json!({ "text": text }));
        vec![case("awkward", AWKWARD), case("dashes", "--help"), case("lines", "one\n\ttwo")]
    }

    /// Leave a note <script>alert(1)</script> | on an order.
    ///
    /// See [this](javascript:alert(1)) and ![that](https://example.invalid/pixel.png).
    #[capability(mcp, http = "POST /notes", cli = "orders note <text>", cases = notes)]
    fn note(
        /// A Vec<img src=x> | of words,
        ///
        /// in two paragraphs.
        text: String,
    ) -> Value {
        json!({ "text": text })
    }

    /// Complain, which only a model may do.
    #[capability(mcp)]
    fn complain(call: &Call) -> Result<String, Error> {
        Ok(call.ask::<Reason>("reason", "What is wrong?")?.accepted()?.why)
    }

    /// Give the number after an order's, which only a model may ask for.
    #[capability(mcp, kind = query)]
    fn next(number: u64) -> u64 {
        number.wrapping_add(1)
    }
}
