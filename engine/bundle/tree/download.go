package tree

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"chi/engine/disk"
	"chi/engine/hint"
)

// maxDownloadBytes leaves room for some history beside a tree of MaxBytes.
const maxDownloadBytes = 4 * MaxBytes

// limitDownload runs download, and cancels it once dir holds more than limit
// bytes. git has no limit of its own that covers every transport.
func limitDownload(ctx context.Context, dir string, limit int64, download func(context.Context) error) error {
	const interval = 100 * time.Millisecond
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- download(ctx) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(interval):
		}
		if folderBytes(dir) > limit {
			stop()
			<-done
			return hint.With(fmt.Errorf("the download is %w: the limit is %s", disk.ErrTooLarge, disk.Size(limit)),
				"name a branch or tag rather than a short commit, or clone it yourself and name the folder")
		}
	}
}

// folderBytes adds up the files below dir, which may be changing.
func folderBytes(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}
