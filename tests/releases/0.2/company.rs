//! The settings for an identity provider and for replicas.

use onefold::Settings;

use crate::app;

pub fn holds() {
    let line = "release serve --issuer https://login.example --audience one --audience two \
        --public-url https://shop.example --scope-claim roles,scp --scope-prefix shop/ \
        --request-scope-prefix api://shop/ --require-sign-in --valkey-url";
    let matches = app().command().unwrap().try_get_matches_from(line.split_whitespace().chain([""])).unwrap();
    let service = onefold::tokio::runtime::Runtime::new().unwrap().block_on(app().start_with(&matches)).unwrap();
    assert!(service.router::<()>().is_ok());
    let Settings { audience, public_url, scope_claim, scope_prefix, request_scope_prefix, valkey_url, .. } =
        service.settings();
    let texts: [&Option<String>; 5] = [audience, public_url, scope_prefix, request_scope_prefix, valkey_url];
    assert_eq!(texts.map(Option::as_deref), ["one\ntwo", "https://shop.example", "shop/", "api://shop/", ""].map(Some));
    let mut settings = Settings::default();
    (settings.valkey_url, settings.jobs_url) = (Some("redis://:secret@a".into()), Some("postgres://a:secret@b".into()));
    assert!(!format!("{settings:?}").contains("secret"));
    assert!(*scope_claim == ["roles", "scp"] && service.settings().require_sign_in);
}
