//! Streams, uploads and downloads.

use std::io::{BufRead, Cursor};

use futures_util::{TryStreamExt, stream};
use onefold::bytes::Bytes;
use onefold::serde_json::json;
use onefold::{Case, Download, Error, File, ItemSender, Items, Surface, Upload, capability};

#[capability(mcp, http = "GET /numbers", cli = "numbers")]
fn numbers() -> Items<'static, u8> {
    Items::produce(|out: &mut ItemSender<u8>| (0..9).cycle().try_for_each(|n| out.send(n)))
}

#[capability(mcp, http = "POST /copy", cli = "copy", max_body = "1KiB")]
fn copy(file: Upload) -> Download {
    let (name, media_type) = (file.name().unwrap_or("copy").to_owned(), file.media_type().to_owned());
    let size = file.size();
    size.into_iter().fold(Download::reader(file).with_name(name).with_media_type(media_type), Download::with_size)
}

pub fn holds() {
    let client = crate::app().client();
    let file = File::new("text/plain", "a\n").with_name("a.txt");
    for surface in [Surface::Mcp, Surface::Http, Surface::Cli] {
        assert_eq!(client.call_case(surface, "transfers.numbers", Case::new("two", ()).take(2)), Ok(json!([0, 1])));
        assert_eq!(client.call(surface, "transfers.copy", json!({ "file": file })), Ok(json!(file)));
    }
    for line in
        ["release numbers --csv", "release copy --file - --output a", "release mcp --public-url https://a.example"]
    {
        assert!(crate::app().command().unwrap().try_get_matches_from(line.split(' ')).is_ok());
    }

    let one = || [Ok::<u8, Error>(1)];
    for items in
        [Items::iter([1, 2]).into_feed().take(1), Items::try_iter(one()), Items::try_stream(stream::iter(one()))]
    {
        assert_eq!(items.collect_blocking(), Ok(vec![1]));
    }
    let runtime = onefold::tokio::runtime::Runtime::new().unwrap();
    assert_eq!(runtime.block_on(Items::stream(stream::iter([1])).collect()), Ok(vec![1]));
    assert_eq!(runtime.block_on(Upload::from(file.clone()).chunk()).unwrap().unwrap(), "a\n");

    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Upload::from(file.clone()).save_blocking(folder.path().join("b.txt")), Ok(2));
    assert_eq!(Download::from(file.clone()).save_blocking(folder.path().join("b.txt")), Ok(2));
    runtime.block_on(async {
        assert_eq!(Upload::from(file.clone()).save(folder.path().join("b.txt")).await, Ok(2));
        let saved = Download::open(folder.path().join("b.txt")).unwrap();
        assert_eq!(saved.save(folder.path().join("a.txt")).await, Ok(2));
        let pieces: Vec<Bytes> = Download::from(file.clone()).into_stream().try_collect().await.unwrap();
        assert_eq!(pieces.concat(), b"a\n");
    });
    let opened = Download::open(folder.path().join("a.txt")).unwrap().with_version("1");
    assert_eq!((opened.name(), opened.media_type(), opened.size()), (Some("a.txt"), "text/plain", Some(2)));
    let streamed = Download::stream(stream::iter([Ok::<_, Error>("a\n")]));
    for download in [opened, streamed, Download::seekable(Cursor::new("a\n")).unwrap(), file.into()] {
        assert_eq!(download.into_reader().lines().next().unwrap().unwrap(), "a");
    }
}
