//! The standard streams, which jlat shares with the script.

/// There is nothing to save: Julia leaves pipes blocking, and the shell sets the console's modes at each prompt.
pub struct Settings;

impl Settings {
    pub fn save() -> Self {
        Self
    }

    pub fn restore_blocking(&self) {}

    pub fn restore_keyboard(&self) {}
}

/// Whether jlat may draw on stderr's terminal. It cannot tell whether the script is drawing there, so it never does.
pub fn is_free() -> bool {
    false
}
