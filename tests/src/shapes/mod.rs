//! One capability for each shape that serde and schemars can express. Most give their input back.

/// A capability on every surface that returns its `input`, with the first example as it must come back.
macro_rules! echo {
    ($(#[doc = $doc:literal])+ $route:literal $name:ident($ty:ty): $($input:tt $(=> $output:tt)?),+ $(,)?) => {
        $(#[doc = $doc])+
        #[onefold::capability(mcp, http = $route, cli, kind = query, cases = $name::cases)]
        fn $name(input: $ty) -> $ty {
            input
        }

        mod $name {
            pub fn cases() -> Vec<onefold::Case> {
                let examples = [$([serde_json::json!($input) $(, serde_json::json!($output))?].to_vec()),+];
                let case = |(number, example): (u32, Vec<serde_json::Value>)| {
                    onefold::Case::new(format!("example-{number}"), &example[0]).returns(example.last())
                };
                (1..).zip(examples).map(case).collect()
            }
        }
    };
}

/// Derives all that a type needs to be both input and output.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $item
    )*};
}

mod attributes;
mod crates;
mod enums;
mod names;
mod signatures;
mod standard;

onefold::module! {
    /// Shapes of input and output.
    shapes, stability = behaviorally_verified, open_world = false,
}

pub fn app() -> onefold::App {
    onefold::app!(self)
}
