package files

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"chi/engine/disk"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/tool"
)

// The limits of the strictest API, which counts 5 MiB in base64.
const (
	maxImageBytes = 5 << 20 / 4 * 3
	maxImageSide  = 8000
)

const shrinkRemedy = "make a smaller copy, for example with magick IN -resize 2000x2000 OUT.jpg"

// ReadImage returns the image in a regular file, whatever the file is called.
// It refuses an image whose header is damaged, or that is too large for a model.
func ReadImage(path string) (model.Image, error) {
	file, err := open(path)
	if err != nil {
		return model.Image{}, err
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, sniffSize)
	mediaType := imageType(in)
	if mediaType == "" {
		return model.Image{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", path)
	}
	picture, _, err := readImage(path, mediaType, in)
	return picture, err
}

func showImage(c call, mediaType string, in io.Reader) (tool.Result, error) {
	picture, size, err := readImage(c.abs, mediaType, in)
	if err != nil {
		return tool.Result{}, err
	}
	text := fmt.Sprintf("[%s: %s, %dx%d, %s]", c.Path, mediaType, size.Width, size.Height, disk.Size(int64(len(picture.Data))))
	return tool.Result{Text: text, Images: []model.Image{picture}}, nil
}

// imageType peeks at a file's start, and returns its media type if it is an image.
func imageType(in *bufio.Reader) string {
	start, _ := in.Peek(sniffSize) // whoever reads on meets the error again
	// Text can begin with GIF89a too.
	if mediaType := http.DetectContentType(start); measurer(mediaType) != nil && bytes.IndexByte(start, 0) >= 0 {
		return mediaType
	}
	return ""
}

func readImage(path, mediaType string, in io.Reader) (model.Image, image.Config, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxImageBytes+1))
	if err != nil {
		return model.Image{}, image.Config{}, err
	}
	size, err := measurer(mediaType)(bytes.NewReader(data))
	switch {
	case len(data) > maxImageBytes:
		err = hint.With(fmt.Errorf("%s is %w: the limit for an image is %s", path, disk.ErrTooLarge, disk.Size(maxImageBytes)), shrinkRemedy)
	case err != nil || min(size.Width, size.Height) == 0:
		err = hint.With(fmt.Errorf("%s starts as %s, but its header cannot be read", path, mediaType), "save it again, or convert it to PNG")
	case max(size.Width, size.Height) > maxImageSide:
		err = hint.With(fmt.Errorf("%s is %w: it has %dx%d pixels, and the limit is %d a side",
			path, disk.ErrTooLarge, size.Width, size.Height, maxImageSide), shrinkRemedy)
	}
	if err != nil {
		return model.Image{}, size, err
	}
	sum := sha256.Sum256(data)
	return model.Image{MediaType: mediaType, SHA256: hex.EncodeToString(sum[:]), Data: data}, size, nil
}

// measurer returns what reads the size from a header, or nil for a type that models do not take.
func measurer(mediaType string) func(io.Reader) (image.Config, error) {
	switch mediaType {
	case "image/png":
		return png.DecodeConfig
	case "image/jpeg":
		return jpeg.DecodeConfig
	case "image/gif":
		return gif.DecodeConfig
	case "image/webp":
		return measureWebP
	}
	return nil
}

// measureWebP reads the first chunk, which is lossy, lossless or extended.
func measureWebP(in io.Reader) (image.Config, error) {
	const low14, low24 = 1<<14 - 1, 1<<24 - 1
	var header [32]byte
	if _, err := io.ReadAtLeast(in, header[:], 25); err != nil {
		return image.Config{}, err
	}
	at := func(offset int) int { return int(binary.LittleEndian.Uint32(header[offset:])) }
	switch string(header[12:16]) {
	case "VP8 ":
		return image.Config{Width: at(26) & low14, Height: at(28) & low14}, nil
	case "VP8L":
		return image.Config{Width: at(21)&low14 + 1, Height: at(21)>>14&low14 + 1}, nil
	case "VP8X":
		return image.Config{Width: at(24)&low24 + 1, Height: at(27)&low24 + 1}, nil
	}
	return image.Config{}, image.ErrFormat
}
