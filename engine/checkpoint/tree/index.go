package tree

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"

	"chi/engine/disk"
)

const (
	indexMagic    = "chi tree 1\n"
	maxIndexBytes = 1 << 30
	checkBytes    = 4
)

// Save stores the tree at path, with the name of the pack that holds its contents.
// It does not sync: Load notices what a power cut has done to it.
func Save(path, packName string, root *Entry) error {
	const usualEntryBytes = 100
	data := append(make([]byte, 0, root.count()*usualEntryBytes), indexMagic...)
	data = appendEntry(appendText(data, packName), root)
	if err := os.WriteFile(path+".new", binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), disk.FileMode); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

func appendEntry(data []byte, e *Entry) []byte {
	racy := int64(0)
	if e.Stat.Racy {
		racy = 1
	}
	data = appendText(data, e.Name)
	for _, number := range [...]int64{
		int64(e.Kind), int64(e.Mode), int64(e.Stat.Inode), e.Stat.Size, e.Stat.Modified, e.Stat.Changed - e.Stat.Modified, racy,
		e.Contents.Offset, e.Contents.Length, int64(e.rules), int64(len(e.Entries)),
	} {
		data = binary.AppendVarint(data, number)
	}
	data = append(data, e.Contents.Sum[:]...)
	for i := range e.Entries {
		data = appendEntry(data, &e.Entries[i])
	}
	return data
}

// Load is the inverse of Save.
func Load(path string) (packName string, root *Entry, err error) {
	data, err := disk.Read(path, maxIndexBytes)
	if err != nil {
		return "", nil, err
	}
	end := len(data) - checkBytes
	if end >= len(indexMagic) && bytes.HasPrefix(data, []byte(indexMagic)) && crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:]) {
		d := decoder{data: data[len(indexMagic):end]}
		packName, root = string(d.take(d.count())), new(Entry)
		if d.entry(root); !d.failed {
			return packName, root, nil
		}
	}
	return "", nil, fmt.Errorf("%s is %w", path, disk.ErrDamaged)
}

// A decoder gives zeros once it has failed. It keeps an offset, since each change of a slice would cost a write barrier.
type decoder struct {
	data   []byte
	at     int
	failed bool
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.data)-d.at {
		d.at, d.failed = len(d.data), true
		return nil
	}
	d.at += n
	return d.data[d.at-n : d.at]
}

func (d *decoder) number() int64 {
	number, n := binary.Varint(d.data[d.at:])
	d.take(n)
	return number
}

// count reads how many there are of something that takes at least a byte.
func (d *decoder) count() int {
	count := d.number()
	if count < 0 || count > int64(len(d.data)-d.at) {
		d.take(-1)
		return 0
	}
	return int(count)
}

func (d *decoder) entry(e *Entry) {
	e.Name, e.Kind, e.Mode = string(d.take(d.count())), Kind(d.number()), uint32(d.number())
	e.Stat = Stat{Inode: uint64(d.number()), Size: d.number(), Modified: d.number(), Changed: d.number(), Racy: d.number() == 1}
	e.Stat.Changed += e.Stat.Modified
	e.Contents.Offset, e.Contents.Length, e.rules = d.number(), d.number(), uint64(d.number())
	if count := d.count(); count > 0 {
		e.Entries = make([]Entry, count)
	}
	copy(e.Contents.Sum[:], d.take(len(e.Contents.Sum)))
	for i := range e.Entries {
		d.entry(&e.Entries[i])
	}
}
