//! Reads the fields and the files of a form, in any order.
//!
//! A handler needs all its fields before it starts. So a file goes straight to the handler only if no other field can
//! follow it, and any other file waits in the spool.

use futures_util::stream;

use super::body_rules::BodyLimit;
use super::multipart::{PartHead, PartReader};
use super::spool::Spool;
use crate::binding::{self, Field, Fields};
use crate::model::prose::cut;
use crate::model::{Attachments, Chunks, Error, OCTET_STREAM};

/// The limit on all that is not a file's content. `max_body` is the limit on the files together.
pub const MAX_TEXT_BYTES: u64 = 256 << 10;
const MAX_PARTS: usize = 1000;

pub struct Form<'a> {
    fields: &'a Fields,
    /// The fields that a later part may still give.
    awaited: Vec<&'a Field>,
    limit: BodyLimit,
    files: &'a mut Attachments,
    spool: Spool,
    text_bytes: u64,
}

impl<'a> Form<'a> {
    pub fn new(fields: &'a Fields, awaited: Vec<&'a Field>, limit: BodyLimit, files: &'a mut Attachments) -> Self {
        Self { fields, awaited, limit, files, spool: Spool::default(), text_bytes: 0 }
    }

    /// Returns each part's field and text. A file's text is its placeholder.
    pub async fn read(mut self, mut parts: PartReader) -> Result<Vec<(String, String)>, Error> {
        let mut pairs = Vec::new();
        for _ in 0..=MAX_PARTS {
            let Some(head) = parts.next_part().await? else {
                let missing = self.awaited.iter().find(|it| it.needs_file());
                return match missing.map(|field| &field.name) {
                    Some(name) => {
                        Err(Error::invalid_input(format!("`{name}`: missing; send the file in a part of that name")))
                    }
                    None => parts.finish().await.map(|()| pairs),
                };
            };
            if self.fields.get(&head.field).is_some() && self.awaited.iter().all(|field| field.name != head.field) {
                return Err(unwanted(&head));
            }
            let labels = [Some(&head.field), head.file_name.as_ref(), head.media_type.as_ref()];
            self.count_text(labels.into_iter().flatten().map(String::len).sum())?;
            self.awaited.retain(|field| field.name != head.field || field.form == binding::Form::List);
            // A browser sends an empty part with an empty name if no file was chosen.
            let may_be_absent = head.file_name.as_deref() == Some("");
            if self.fields.uploads().all(|field| field.name != head.field) {
                let text = self.text(&head, &mut parts).await?;
                pairs.push((head.field, text));
            } else if self.awaited.is_empty() && !self.fields.open && !may_be_absent {
                let (limit, earlier) = (self.limit, self.spool.size);
                let content = last_file(parts).counted(move |size, _| limit.check(earlier + size));
                pairs.push(self.attach(head, None, content));
                return Ok(pairs);
            } else {
                let start = self.spool.size;
                while let Some(piece) = parts.next_piece().await? {
                    self.limit.check(self.spool.size + piece.len() as u64)?;
                    self.spool.append(piece).await?;
                }
                let (size, content) = (self.spool.size - start, self.spool.content_from(start));
                pairs.extend((size > 0 || !may_be_absent).then(|| self.attach(head, Some(size), content)));
            }
        }
        Err(Error::too_large(format!("a form may have at most {MAX_PARTS} parts")))
    }

    async fn text(&mut self, head: &PartHead, parts: &mut PartReader) -> Result<String, Error> {
        let mut bytes = Vec::new();
        while let Some(piece) = parts.next_piece().await? {
            self.count_text(piece.len()).map_err(|error| self.about(head, &error))?;
            bytes.extend_from_slice(&piece);
        }
        String::from_utf8(bytes).map_err(|_| self.about(head, &Error::invalid_input("it is not UTF-8")))
    }

    /// The usual cause of bad text is a file under the wrong name, so the message names the right ones.
    fn about(&self, head: &PartHead, error: &Error) -> Error {
        let uploads: Vec<_> = self.fields.uploads().map(|field| field.name.as_str()).collect();
        let (field, uploads) = (cut(&head.field, 256), uploads.join("` or `"));
        Error::new(error.code(), format!("`{field}`: {error}; a file goes in the part `{uploads}`"))
    }

    fn count_text(&mut self, bytes: usize) -> Result<(), Error> {
        self.text_bytes += bytes as u64;
        let too_large = || Error::too_large("the text of a form may have at most 256 KiB");
        if self.text_bytes <= MAX_TEXT_BYTES { Ok(()) } else { Err(too_large()) }
    }

    fn attach(&mut self, head: PartHead, size: Option<u64>, content: Chunks) -> (String, String) {
        let media_type = head.media_type.as_deref().unwrap_or(OCTET_STREAM);
        let placeholder = self.files.add(media_type, head.file_name.as_deref(), size, content);
        (head.field, placeholder)
    }
}

/// The content of the current part. It ends well only if the form ends after it.
fn last_file(parts: PartReader) -> Chunks {
    Chunks::of_stream(stream::try_unfold(parts, async |mut parts| {
        if let Some(piece) = parts.next_piece().await? {
            return Ok(Some((piece, parts)));
        }
        let Some(extra) = parts.next_part().await? else { return parts.finish().await.map(|()| None) };
        Err(unwanted(&extra))
    }))
}

fn unwanted(part: &PartHead) -> Error {
    let field = cut(&part.field, 256);
    Error::invalid_input(format!("`{field}`: it is given twice, or is not a field; leave that part out"))
}
