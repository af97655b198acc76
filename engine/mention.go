package engine

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/tool/files"
)

// PipedInput is the tag of the frame that holds what was piped into a prompt.
// Nobody typed that, so a path in it attaches nothing.
const PipedInput = "piped-input"

// maxMentions bounds the look-ups that one prompt causes.
const maxMentions = 100

// mentionedImages returns the images that text names as @path or @"a path".
func (s *Session) mentionedImages(text string) []model.Image {
	typed, _, _ := strings.Cut(text, "<"+PipedInput+">")
	if !strings.Contains(typed, "@") {
		return nil
	}
	var images []model.Image
	mentions := regexp.MustCompile(`(?:^|[\s(])@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))`)
	for _, match := range mentions.FindAllStringSubmatch(typed, maxMentions) {
		path := match[1] + match[2] + strings.ReplaceAll(strings.TrimRight(match[3], `.,;:!?)"'`), `\ `, " ")
		image, err := files.ReadImage(fspath.Abs(path, s.Project().Cwd, s.Dirs().Home))
		switch {
		case err == nil:
			if !slices.ContainsFunc(images, func(other model.Image) bool { return other.SHA256 == image.SHA256 }) {
				images = append(images, image)
			}
		case regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp)$`).MatchString(path):
			if errors.Is(err, fs.ErrNotExist) {
				err = errors.New("there is no such file")
			}
			s.warn("@" + path + " is not shown to the model: " + hint.Text(err))
		}
	}
	return images
}
