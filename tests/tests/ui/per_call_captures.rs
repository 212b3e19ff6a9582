fn main() {
    let name = String::from("tenant");
    let _ = onefold::app!().per_call(async move |_: onefold::Call| Ok::<_, onefold::Error>(name.clone()));
}
