package tree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// epoch stands for every file's time. It is the earliest that a zip can hold.
func epoch() time.Time { return time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) }

func (f File) mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Zip packs t. It does not compress, so the bytes depend on t alone, and not
// on the compressor that chi was built with.
func (t Tree) Zip() ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		header := &zip.FileHeader{Name: name, Method: zip.Store, Modified: epoch()}
		header.SetMode(t[name].mode())
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(t[name].Data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// Tar is Zip for the tar format.
func (t Tree) Tar() ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		file := t[name]
		err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(file.Data)), Mode: int64(file.mode()), ModTime: epoch()})
		if err == nil {
			_, err = archive.Write(file.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// TarGz is Tar, compressed. One build of chi always gives the same bytes.
func (t Tree) TarGz() ([]byte, error) {
	data, err := t.Tar()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	_, err = packed.Write(data)
	err = errors.Join(err, packed.Close())
	return out.Bytes(), err
}
