package tree

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"chi/engine/disk"
	"chi/engine/hint"
)

// maxStreamBytes bounds an archive with its headers and the litter that is skipped.
const maxStreamBytes = 2 * MaxBytes

// ReadArchive returns the files of a zip, tar or tar.gz, whatever it is called,
// without those that are Ignored and without a folder that wraps them all.
func ReadArchive(file string) (Tree, error) {
	data, err := disk.Read(file, maxStreamBytes)
	if errors.Is(err, disk.ErrTooLarge) {
		return nil, tooLarge()
	} else if err != nil {
		return nil, err
	}
	const tarMagicAt = 257
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return readZip(data)
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		unpacked, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, damaged(err)
		}
		return readTar(unpacked)
	case len(data) > tarMagicAt && bytes.HasPrefix(data[tarMagicAt:], []byte("ustar")):
		return readTar(bytes.NewReader(data))
	}
	return nil, hint.With(errors.New("it is not a zip, tar or tar.gz archive"), "name one of those, or the bundle's folder")
}

func damaged(err error) error {
	return hint.With(fmt.Errorf("the archive is damaged: %w", err), "download or build it again")
}

func readZip(data []byte) (Tree, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	c := collector{files: Tree{}}
	// Every entry is judged before any is unpacked.
	names := make([]string, len(archive.File))
	for i, entry := range archive.File {
		const encrypted = 1
		if entry.Flags&encrypted != 0 {
			return nil, hint.With(errors.New("the archive is encrypted"), "unpack it, and name the folder")
		}
		if names[i], err = c.admitEntry(entry.Name, entry.FileInfo()); err != nil {
			return nil, err
		}
	}
	for i, entry := range archive.File {
		if names[i] == "" {
			continue
		}
		contents, err := entry.Open()
		if err == nil {
			err = errors.Join(c.add(names[i], entry.FileInfo(), contents), contents.Close())
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	return unwrap(c.files), nil
}

func readTar(stream io.Reader) (Tree, error) {
	c := collector{files: Tree{}}
	limited := &io.LimitedReader{R: bufio.NewReader(stream), N: maxStreamBytes}
	broken := func(err error) error {
		if limited.N == 0 {
			return tooLarge()
		}
		return damaged(err)
	}
	for archive := tar.NewReader(limited); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// gzip's checksum comes after tar's end.
			if _, err := io.Copy(io.Discard, limited); err != nil || limited.N == 0 {
				return nil, broken(err)
			}
			return unwrap(c.files), nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, broken(err)
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case header.Typeflag == tar.TypeLink && !IsLitter(path.Clean(header.Name)):
			return nil, hint.With(fmt.Errorf("%q is a hard link", header.Name), "put a copy of the file in its place")
		}
		name, err := c.admitEntry(header.Name, header.FileInfo())
		if err != nil {
			return nil, err
		}
		if name != "" {
			if err := c.add(name, header.FileInfo(), archive); err != nil {
				return nil, broken(err)
			}
		}
	}
}

// admitEntry returns the path of an archive's entry, or "" if it is to be skipped.
func (c *collector) admitEntry(written string, info fs.FileInfo) (string, error) {
	name := strings.ReplaceAll(written, `\`, "/") // as some Windows tools write it
	if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") || len(name) > 2 && name[1:3] == ":/" {
		return "", hint.With(fmt.Errorf("the entry %q leaves the bundle's folder", written), "do not trust this archive")
	}
	if info.Mode().Type() == os.ModeDir || strings.HasSuffix(name, "/") && info.Mode().IsRegular() || IsLitter(path.Clean(name)) {
		return "", nil
	}
	return path.Clean(name), c.admit(path.Clean(name), info)
}

// unwrap takes off the folders that hold everything, and then drops what is Ignored.
func unwrap(files Tree) Tree {
	const maxWrappers = 3
	for range maxWrappers {
		wrapper, inner := "", Tree{}
		for name, file := range files {
			top, rest, nested := strings.Cut(name, "/")
			if !nested || wrapper != "" && top != wrapper {
				break
			}
			wrapper, inner[rest] = top, file
		}
		if len(inner) < len(files) {
			break
		}
		files = inner
	}
	for name := range files {
		if Ignored(name) {
			delete(files, name)
		}
	}
	return files
}
