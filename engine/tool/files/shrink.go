package files

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"image/png"
	"slices"

	"golang.org/x/image/draw"
)

// shrunkSide is the longest side of an image that was scaled down. Models see no more than this.
const shrunkSide = 2000

// shrink returns an image that is within the limits, and its size. It is a PNG, which
// keeps a screenshot's text sharp, unless the original was a JPEG or the PNG is too large.
func shrink(mediaType string, data []byte) (shrunkType string, shrunk []byte, size image.Point, err error) {
	picture, err := formatOf(mediaType).decode(bytes.NewReader(data))
	if err != nil {
		return "", nil, size, err
	}
	picture = fit(picture, shrunkSide)
	if mediaType != "image/jpeg" {
		var out bytes.Buffer
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxImageBytes {
			return "image/png", out.Bytes(), picture.Bounds().Size(), err
		}
	}
	// JPEG has no transparency, which would turn black.
	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, picture, opaque.Rect.Min, draw.Over)
	for quality := 85; ; quality /= 2 { // only noise needs a second try
		var out bytes.Buffer
		if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality}); err != nil {
			return "", nil, size, err
		}
		if shrunk = slices.Insert(out.Bytes(), 2, exif(data)...); len(shrunk) <= maxImageBytes {
			return "image/jpeg", shrunk, opaque.Rect.Size(), nil
		}
	}
}

// fit scales picture down until no side is longer than side. It goes by halves, each of
// which averages four pixels: a kernel would need hundreds of megabytes for a photograph.
func fit(picture image.Image, side int) image.Image {
	for {
		size := picture.Bounds().Size()
		longest := max(size.X, size.Y)
		if longest <= side {
			return picture
		}
		size = size.Mul(max(side, longest/2)).Div(longest)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
}

// exif returns the Exif segment of a JPEG, which says which way is up, or nil.
func exif(data []byte) []byte {
	rest, isJPEG := bytes.CutPrefix(data, []byte("\xFF\xD8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xFF && rest[1]&0xF0 == 0xE0 { // an application's segment
		segment := rest[:min(2+int(binary.BigEndian.Uint16(rest[2:])), len(rest))]
		if bytes.HasPrefix(rest[4:], []byte("Exif\x00")) {
			return segment
		}
		rest = rest[len(segment):]
	}
	return nil
}
