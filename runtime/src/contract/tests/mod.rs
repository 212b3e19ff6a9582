mod kinds;
mod property;
