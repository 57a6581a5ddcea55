//! One job's files.
//!
//! | File | Holds |
//! |---|---|
//! | `manifest` | The names of the blobs, and the small ones themselves |
//! | `N-NAME.blob` | A larger blob, written by commit N and never changed |
//! | `lease` | The lease's lock. It is empty until there is a manifest, so that a lost one is noticed |
//! | `commit` | A lock that is held during a commit |

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use rowsync_core::store::{Blob, Bytes};
use rowsync_core::{Error, JobId, Result};
use sha2::{Digest, Sha256};

use super::manifest::{Entry, Manifest, Unreadable, is_name};
use crate::disk::{cannot, folder_of, sync_folder};

pub(super) const LEASE: &str = "lease";
pub(super) const COMMIT: &str = "commit";
const MANIFEST: &str = "manifest";
const NEXT_MANIFEST: &str = "manifest.new";
const BLOB_ENDING: &str = ".blob";
/// How much a manifest may hold of blobs. Every commit writes it again, which costs less than one more sync.
const INLINE_BYTES: usize = 64 << 10;

/// A name that people recognize, and that no other job has on any file system.
pub(super) fn name_for(job: &JobId) -> String {
    let readable = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let hash: String = Sha256::digest(job.as_str()).iter().take(12).map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", job.as_str().chars().take(40).map(readable).collect::<String>())
}

pub(super) struct Folder(pub PathBuf);

impl Folder {
    pub fn create(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let missing: Vec<&Path> =
            self.0.ancestors().take_while(|at| !at.as_os_str().is_empty() && !at.exists()).collect();
        let created = builder.recursive(true).create(&self.0);
        created
            .and_then(|()| missing.iter().try_for_each(|new| sync_folder(folder_of(new))))
            .map_err(cannot("create", &self.0))
    }

    /// Opens a file for writing, creating it for its owner alone.
    pub fn open(&self, name: &str, truncate: bool) -> Result<File> {
        let (path, mut options) = (self.0.join(name), OpenOptions::new());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create(true).truncate(truncate).open(&path).map_err(cannot("write", &path))
    }

    /// The last commit's manifest, or an empty one if there has been none.
    pub fn manifest(&self) -> Result<Manifest> {
        // Looked at first, because a first commit may be under way.
        let expected = match fs::metadata(self.0.join(LEASE)) {
            Ok(lease) => lease.len() > 0,
            Err(_) => self.blob_files().next().is_some(),
        };
        let path = self.0.join(MANIFEST);
        match read_if_there(&path)?.map(Manifest::decode) {
            None if expected => Err(self.damaged(&path, "is missing")),
            None => Ok(Manifest::default()),
            Some(Ok(manifest)) => Ok(manifest),
            Some(Err(Unreadable::Damaged)) => Err(self.damaged(&path, "has been cut short or altered")),
            Some(Err(Unreadable::Version(version))) => Err(Error::fix_job(
                "NEWER_STATE",
                format!(
                    "{} is in format {version}, which this version of rowsync cannot read. Upgrade it",
                    path.display()
                ),
            )),
        }
    }

    pub fn blob(&self, name: &str) -> Result<Option<Bytes>> {
        let mut missed = None;
        loop {
            let (generation, length) = match self.manifest()?.blobs.remove(name) {
                None => return Ok(None),
                Some(Entry::Inline(bytes)) => return Ok(Some(bytes)),
                Some(Entry::File { generation, length }) => (generation, length),
            };
            let path = self.0.join(file_name(name, generation));
            match read_if_there(&path)? {
                Some(bytes) if bytes.len() as u64 == length => return Ok(Some(bytes)),
                Some(_) => return Err(self.damaged(&path, "has been cut short or altered")),
                None if missed == Some(generation) => return Err(self.damaged(&path, "is missing")),
                // A commit may have replaced it since the manifest was read.
                None => missed = Some(generation),
            }
        }
    }

    /// Writes the new blobs beside the old ones, swaps the manifest, and only then deletes anything.
    pub fn commit(&self, put: Vec<Blob>, delete: &[String]) -> Result<()> {
        let before = self.manifest()?;
        let after = self.stage(before.clone(), put, delete).inspect_err(|_| self.sweep(&before))?;
        let path = self.0.join(MANIFEST);
        fs::rename(self.0.join(NEXT_MANIFEST), &path)
            .and_then(|()| sync_folder(&self.0))
            .map_err(cannot("write", &path))?;
        for (name, generation) in files(&before) {
            if !matches!(after.blobs.get(name), Some(Entry::File { generation: kept, .. }) if *kept == generation) {
                // The commit stands either way, and the next lease sweeps.
                let _ = fs::remove_file(self.0.join(file_name(name, generation)));
            }
        }
        Ok(())
    }

    /// Makes durable all that the next manifest needs, and that manifest under another name.
    fn stage(&self, mut manifest: Manifest, put: Vec<Blob>, delete: &[String]) -> Result<Manifest> {
        manifest.generation += 1;
        for name in delete.iter().chain(put.iter().map(|blob| &blob.name)) {
            manifest.blobs.remove(name);
        }
        let mut room = INLINE_BYTES.saturating_sub(manifest.inline_bytes());
        let put: std::collections::BTreeMap<_, _> = put.into_iter().map(|blob| (blob.name, blob.bytes)).collect();
        let mut new_files = false;
        for (name, bytes) in put {
            if !is_name(&name) {
                return Err(Error::fix_job("BAD_BLOB_NAME", format!("{name:?} cannot be the name of a blob")));
            }
            let entry = if bytes.len() <= room.min(INLINE_BYTES / 2) {
                room -= bytes.len();
                Entry::Inline(bytes)
            } else {
                self.write(&file_name(&name, manifest.generation), &bytes)?;
                new_files = true;
                Entry::File { generation: manifest.generation, length: bytes.len() as u64 }
            };
            manifest.blobs.insert(name, entry);
        }
        self.write(NEXT_MANIFEST, &manifest.encode())?;
        if new_files {
            sync_folder(&self.0).map_err(cannot("write", &self.0))?;
        }
        Ok(manifest)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut file = self.open(name, true)?;
        file.write_all(bytes).and_then(|()| file.sync_data()).map_err(cannot("write", &self.0.join(name)))
    }

    /// Removes what a commit that failed or was killed has left behind.
    pub fn sweep(&self, manifest: &Manifest) {
        let kept: HashSet<String> = files(manifest).map(|(name, generation)| file_name(name, generation)).collect();
        let stray: Vec<String> = self.blob_files().filter(|name| !kept.contains(name)).collect();
        // If the commit was killed just after its swap, the old manifest could still come back with a power cut.
        if stray.is_empty() || sync_folder(&self.0).is_ok() {
            for name in stray.iter().map(String::as_str).chain([NEXT_MANIFEST]) {
                let _ = fs::remove_file(self.0.join(name));
            }
        }
    }

    fn blob_files(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| name.ends_with(BLOB_ENDING))
    }

    fn damaged(&self, path: &Path, how: &str) -> Error {
        let (path, folder) = (path.display(), self.0.display());
        let message = format!(
            "the state file {path} {how}. Restore {folder} from a backup, or delete it to start the job afresh"
        );
        Error::fix_job("DAMAGED_STATE", message)
    }
}

fn files(manifest: &Manifest) -> impl Iterator<Item = (&str, u64)> {
    manifest.blobs.iter().filter_map(|(name, entry)| match entry {
        Entry::File { generation, .. } => Some((name.as_str(), *generation)),
        Entry::Inline(_) => None,
    })
}

fn file_name(blob: &str, generation: u64) -> String {
    format!("{generation}-{blob}{BLOB_ENDING}")
}

fn read_if_there(path: &Path) -> Result<Option<Bytes>> {
    let absent = |cause: io::Error| if cause.kind() == ErrorKind::NotFound { Ok(None) } else { Err(cause) };
    fs::read(path).map(|bytes| Some(bytes.into())).or_else(absent).map_err(cannot("read", path))
}
