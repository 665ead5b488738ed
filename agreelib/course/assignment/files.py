"""Atomic writes, checksums, and file names that are safe on every operating system."""

import contextlib
import hashlib
import os
import re
import shutil
import stat
from pathlib import Path

_PORTABLE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w.@-]{0,63}(?<!\.)", re.I)
_WRITE_ERROR = "cannot write {path}: it is read-only, or open in another program"


def validate_writable(path: Path) -> None:
    """Raise OSError if the file exists and is read-only, or is locked as on Windows."""
    try:
        path.open("r+b").close()
        if not path.stat().st_mode & stat.S_IWUSR:  # root can open a read-only file
            raise PermissionError
    except FileNotFoundError:
        pass
    except PermissionError as error:
        raise OSError(_WRITE_ERROR.format(path=path)) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file at ``path``, so that an interruption leaves the old or the new content."""
    validate_writable(path)
    path = path.resolve()  # a symbolic link must remain one
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with temporary_path.open("wb") as file:
            file.write(_encode_text(content))
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            with contextlib.suppress(OSError):  # some file systems have no modes
                shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    except PermissionError as error:
        raise OSError(_WRITE_ERROR.format(path=path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


def compute_checksum(content: str | bytes) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 hash."""
    return hashlib.sha256(_encode_text(content)).hexdigest()[:16]


def create_file_name(student_id: str) -> str:
    """Return ``student_id`` if it is one portable path component, else a unique substitute."""
    if student_id.isascii() and _PORTABLE_NAME.fullmatch(student_id):
        return student_id
    prefix = re.sub(r"[^A-Za-z0-9]+", "_", student_id).strip("_")[:40]
    return f"{prefix or 'id'}-{compute_checksum(student_id)[:8]}"


def _encode_text(content: str | bytes) -> bytes:
    # JSON can hold unpaired surrogates, which UTF-8 cannot.
    return content.encode(errors="replace") if isinstance(content, str) else content
