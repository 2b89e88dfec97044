//! What only a Unix host knows of its files, and stand-ins for other hosts.

pub use host::{create_folder, inode, permissions, set_mode};

#[cfg(unix)]
mod host {
    use std::fs::{DirBuilder, Metadata, OpenOptions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
    use std::path::Path;

    pub fn permissions(metadata: &Metadata) -> u64 {
        (metadata.mode() & 0o7777).into()
    }

    pub fn inode(metadata: &Metadata) -> u64 {
        metadata.ino()
    }

    pub fn set_mode(options: &mut OpenOptions, mode: u64) {
        options.mode(mode as u32);
    }

    pub fn create_folder(path: &Path, mode: u64) -> io::Result<()> {
        DirBuilder::new().mode(mode as u32).create(path)
    }
}

#[cfg(not(unix))]
mod host {
    use std::fs::{self, Metadata, OpenOptions};
    use std::io;
    use std::path::Path;

    pub fn permissions(metadata: &Metadata) -> u64 {
        if metadata.permissions().readonly() { 0o555 } else { 0o755 }
    }

    pub fn inode(_: &Metadata) -> u64 {
        0
    }

    pub fn set_mode(_: &mut OpenOptions, _: u64) {}

    pub fn create_folder(path: &Path, _: u64) -> io::Result<()> {
        fs::create_dir(path)
    }
}
