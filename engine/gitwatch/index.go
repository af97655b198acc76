package gitwatch

import (
	"bytes"
	"encoding/binary"
	"path/filepath"

	"chi/engine/disk"
)

const maxIndexBytes = 1 << 30

// submodules returns the paths at which a git folder's index has another
// repository. git status runs in each, whether or not .gitmodules names it.
func submodules(gitDir string) (paths []string) {
	shared, _ := filepath.Glob(filepath.Join(gitDir, "sharedindex.*"))
	for _, index := range append(shared, filepath.Join(gitDir, "index")) {
		data, _ := disk.Read(index, maxIndexBytes)
		if !bytes.Contains(data, binary.BigEndian.AppendUint32(nil, gitlinkMode)) {
			continue
		}
		// The index does not say whether its hashes are SHA-1 or SHA-256.
		for _, hashBytes := range []int{20, 32} {
			paths = append(paths, gitlinks(data, hashBytes)...)
		}
	}
	return paths
}

const gitlinkMode = 0o160000

// gitlinks reads an index of version 2, 3 or 4, as far as it is sound.
func gitlinks(data []byte, hashBytes int) (paths []string) {
	const headerBytes, modeAt, hashAt, extended, lengthMask = 12, 24, 40, 0x4000, 0xfff
	if len(data) < headerBytes {
		return nil
	}
	version, count, rest := data[7], binary.BigEndian.Uint32(data[8:]), data[headerBytes:]
	var name []byte
	for range count {
		at := hashAt + hashBytes + 2
		if len(rest) < at+4 {
			break
		}
		flags, dropped := binary.BigEndian.Uint16(rest[at-2:]), len(name)
		if flags&extended != 0 {
			at += 2
		}
		if version == 4 { // a name starts with the one before, less some bytes
			for dropped = int(rest[at] & 0x7f); rest[at]&0x80 != 0 && at+1 < len(rest) && dropped <= len(name); at++ {
				dropped = (dropped+1)<<7 | int(rest[at+1]&0x7f)
			}
			at++
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || dropped > len(name) {
			break
		}
		if name = append(name[:len(name)-dropped], rest[at:at+length]...); int(flags&lengthMask) != min(len(name), lengthMask) {
			break
		}
		if binary.BigEndian.Uint32(rest[modeAt:]) == gitlinkMode {
			paths = append(paths, string(name))
		}
		if at += length + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	return paths
}
