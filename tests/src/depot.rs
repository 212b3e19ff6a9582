//! 500 tools that share one type.

pub fn app() -> onefold::App {
    onefold::app!(self)
}

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
pub struct Selection {
    /// The account that owns it.
    account: Option<String>,
    /// Its number.
    id: Option<u64>,
}

macro_rules! tools {
    ($verbs:tt $($noun:ident)*) => { $(mod $noun { tools!(@of $noun $verbs); })* };
    (@of $noun:ident [$($verb:ident $doing:literal)*]) => {$(
        #[doc = concat!($doing, " the chosen ", stringify!($noun), ".")]
        #[onefold::capability(mcp, inline)]
        fn $verb(input: super::Selection) -> super::Selection {
            input
        }
    )*};
}

tools! {
    [
        a "Approve" b "Archive" c "Assign" d "Audit" e "Cancel" f "Close" g "Copy" h "Delete" i "Export" j "Flag"
        k "Import" l "Label" m "Lock" n "Merge" o "Print" p "Rename" q "Reopen" r "Restore" s "Share" t "Translate"
    ]
    asset badge batch budget claim contract coupon delivery device invoice lease ledger licence order parcel
    payment permit policy quote receipt refund route shift ticket voucher
}
