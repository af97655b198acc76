package files

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"chi/engine/hint"
)

func (p project) picture(format string, width, height int) string {
	var out bytes.Buffer
	switch blank := image.NewGray(image.Rect(0, 0, width, height)); format {
	case "png":
		p.must(png.Encode(&out, blank))
	case "jpeg":
		p.must(jpeg.Encode(&out, blank, nil))
	case "gif":
		p.must(gif.Encode(&out, blank, nil))
	}
	return out.String()
}

func TestImagesAreKnownByTheirContent(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const riff, length = "RIFF\x20\x00\x00\x00WEBP", "\x0a\x00\x00\x00"
	for data, format := range map[string]string{
		p.picture("png", 3, 2):  "png",
		p.picture("jpeg", 3, 2): "jpeg",
		p.picture("gif", 3, 2):  "gif",
		riff + "VP8 " + length + "\x10\x01\x00\x9d\x01\x2a\x03\x00\x02\x00": "webp",
		riff + "VP8L" + length + "\x2f\x02\x40\x00\x00":                     "webp",
		riff + "VP8X" + length + "\x00\x00\x00\x00\x02\x00\x00\x01\x00\x00": "webp",
	} {
		p.put("f.txt", data)
		result, err := p.tools["read"].Run(t.Context(), args{"path": "f.txt"}.json())
		if err != nil || !strings.HasPrefix(result.Text, "[f.txt: image/"+format+", 3x2, ") || len(result.Images) != 1 {
			t.Fatalf("%q: got %+v, %v", data, result, err)
		}
		got, err := ReadImage(p.path("f.txt"))
		if err != nil || string(got.Data) != data || got.MediaType != "image/"+format ||
			got.SHA256 != fmt.Sprintf("%x", sha256.Sum256(result.Images[0].Data)) {
			t.Errorf("%q: got %+v, %v", data, got, err)
		}
	}
}

func TestUnusableImages(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	small := p.picture("png", 1, 1)
	for _, test := range []struct{ data, fromRead, fromReadImage string }{
		{"", "(empty file)", "not a PNG"},
		{"GIF89a is a format", "GIF89a is a format", "not a PNG"},
		{"BM\x00\x00", "binary data", "not a PNG"},
		{small[:20], "header cannot be read", "header cannot be read"},
		{"GIF89a\xff\xff\xff\xff\x00\x00\x00", "65535x65535 pixels", "hint: make a smaller copy"},
		{p.picture("png", 8001, 1)[:50], "cannot be scaled down", "hint: make a smaller copy"},
		{small + strings.Repeat("x", maxOriginalBytes), "the limit for an image is", "hint: make a smaller copy"},
	} {
		p.put("f.png", test.data)
		if got := p.call("read", args{"path": "f.png"}); !strings.Contains(got, test.fromRead) {
			t.Errorf("read = %q, want %q", got, test.fromRead)
		}
		_, err := ReadImage(p.path("f.png"))
		if err == nil || !strings.Contains(hint.Text(err), test.fromReadImage) {
			t.Errorf("ReadImage: %v, want %q", err, test.fromReadImage)
		}
	}
}

func TestALargeImageIsScaledDown(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	noise := image.NewRGBA64(image.Rect(0, 0, 900, 900))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	stripes := image.NewGray(image.Rect(0, 0, 16000, 80))
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(255 * (i % 2))
	}
	encode := func(picture image.Image) string {
		var out bytes.Buffer
		p.must((&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture))
		return out.String()
	}
	const upright = "\xFF\xE1\x00\x0AExif\x00\x00up"
	for _, test := range []struct{ data, mediaType, size, keeps string }{
		{encode(stripes), "image/png", "2000x10", ""},
		{encode(noise), "image/jpeg", "900x900", ""},
		{"\xFF\xD8" + upright + p.picture("jpeg", 8, 9000)[2:], "image/jpeg", "1x2000", upright},
	} {
		p.put("f", test.data)
		result, err := p.tools["read"].Run(t.Context(), args{"path": "f"}.json())
		p.must(err)
		got := result.Images[0]
		shown, kind, err := image.Decode(bytes.NewReader(got.Data))
		p.must(err)
		size := fmt.Sprintf("%dx%d", shown.Bounds().Dx(), shown.Bounds().Dy())
		if size != test.size || "image/"+kind != test.mediaType || got.MediaType != test.mediaType || len(got.Data) > maxImageBytes ||
			!strings.HasSuffix(result.Text, "shown at "+size+"]") || !bytes.Contains(got.Data, []byte(test.keeps)) {
			t.Errorf("%s is a %s of %s and %d bytes", result.Text, kind, size, len(got.Data))
		}
		if grey, _, _, _ := shown.At(1000, 5).RGBA(); kind == "png" && (grey < 0x7000 || grey > 0x9000) {
			t.Errorf("black and white stripes came to %#x", grey)
		}
	}
}
