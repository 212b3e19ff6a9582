//! The reference: a page for each capability, as Markdown or as a site.
//!
//! `facts`, `outline` and `example` decide a page's content. `markdown` and `site` only lay it out, using `text`.

mod example;
mod facts;

mod markdown;
mod outline;
mod page_names;
mod site;
mod source;
mod text;

pub(crate) use self::source::Reference;
use crate::generated::{Files, Generator};

impl Reference<'_> {
    /// An index, the benchmark matrix and a page for each capability.
    pub fn markdown(&self) -> Files {
        marked(markdown::pages(self))
    }

    /// The site, and the Markdown pages that its `llms.txt` links to.
    pub fn html(&self) -> Files {
        marked(site::files(self).chain(markdown::pages(self)).chain([("llms.txt".into(), markdown::llms(self))]))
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
