//! The reference: a page for each capability, as Markdown or as a site.
//!
//! `markdown` and `site` only lay a page out, using `text`. The other modules decide its content.

mod coverage;
mod example;
mod facts;
mod limits;
mod markdown;
mod outline;
mod page_names;
mod sample;
mod site;
mod source;
mod text;

use self::example::Examples;
pub(crate) use self::source::Reference;
use crate::generated::{Files, Generator};

impl Reference<'_> {
    /// An index, the benchmark matrix and a page for each capability.
    pub fn markdown(&self) -> Files {
        marked(markdown::pages(self, &Examples::new(self)))
    }

    /// The site, and the Markdown pages that its `llms.txt` links to.
    pub fn html(&self) -> Files {
        let examples = Examples::new(self);
        let pages = site::files(self, &examples).chain(markdown::pages(self, &examples));
        marked(pages.chain([("llms.txt".into(), markdown::llms(self))]))
    }

    /// The page that is served if the requested one does not exist, or the caller may not see it.
    #[cfg(feature = "http")]
    pub fn absent_page(&self) -> String {
        site::absent_page(self)
    }
}

fn marked(files: impl Iterator<Item = (String, String)>) -> Files {
    files.map(|(name, text)| Generator::Docs.marked(name, &text)).collect()
}
