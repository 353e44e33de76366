//! Tells whether two names, or a name and a standard stream, are the same file.

pub use platform::FileId;

#[cfg(unix)]
mod platform {
    use std::fs::{File, Metadata};
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    #[derive(PartialEq, Eq)]
    pub struct FileId {
        device: u64,
        inode: u64,
    }

    impl FileId {
        pub fn of_file(_path: &Path, metadata: &Metadata) -> Self {
            Self::from_metadata(metadata)
        }

        pub fn of_stream(stream: impl AsFd) -> Option<Self> {
            let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
            Some(Self::from_metadata(&file.metadata().ok()?))
        }

        fn from_metadata(metadata: &Metadata) -> Self {
            Self {
                device: metadata.dev(),
                inode: metadata.ino(),
            }
        }
    }
}

/// The standard library gives no file numbers here, so the real path stands in for one.
#[cfg(not(unix))]
mod platform {
    use std::fs::Metadata;
    use std::path::{Path, PathBuf};

    #[derive(PartialEq, Eq)]
    pub struct FileId(PathBuf);

    impl FileId {
        pub fn of_file(path: &Path, _metadata: &Metadata) -> Self {
            Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
        }

        pub fn of_stream<Stream>(_stream: Stream) -> Option<Self> {
            None
        }
    }
}
