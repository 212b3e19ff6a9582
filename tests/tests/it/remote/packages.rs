//! Writing and checking a client. `.ci/steps/44-generated-clients` runs what is written.

use std::fs;
use std::path::Path;

use crate::cli::{Ran, run};
use crate::process::test_app;

fn client(app: &str, language: &str, folder: &Path, flags: &[&str]) -> Ran {
    run(test_app(app).args(["client", "--lang", language, "--out"]).arg(folder).args(flags), b"")
}

#[test]
fn check_names_what_is_stale_and_writes_nothing() {
    for language in ["python", "typescript"] {
        let folder = tempfile::tempdir().unwrap();
        let (readme, notes) = (folder.path().join("README.md"), folder.path().join("notes.txt"));
        let client = |flags| client("shapes", language, folder.path(), flags);
        let complaint = |ran: Ran| (ran.exit == 1).then(|| ran.stdout + &ran.stderr).unwrap();
        assert!(complaint(client(&["--check"])).contains("README.md: missing"));
        assert!(!readme.exists());

        fs::write(&notes, "mine").unwrap();
        assert_eq!((client(&[]).exit, client(&["--check"]).exit), (0, 0));
        let written = fs::read_to_string(&readme).unwrap();
        fs::write(&readme, written.replace('\n', "\r\n")).unwrap();
        assert_eq!(client(&["--check"]).exit, 0, "a checkout may change the line ends");
        fs::write(&readme, written.clone() + "more").unwrap();
        assert!(complaint(client(&["--check"])).contains("README.md: stale"));

        assert_eq!(client(&[]).exit, 0);
        assert_eq!([readme, notes].map(|path| fs::read_to_string(path).unwrap()), [written, "mine".into()]);
    }
}

#[test]
fn a_file_that_someone_wrote_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("README.md"), "mine").unwrap();
    let ran = client("shapes", "python", folder.path(), &[]);
    assert!(ran.exit != 0 && ran.stderr.contains("README.md"), "{ran:?}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("README.md")).unwrap(), "mine");
}
