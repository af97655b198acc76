package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"chi/engine/fspath"
	"chi/engine/hint"
	"chi/engine/model"
	"chi/engine/private"
	"chi/engine/tool/files"
)

// maxMentions bounds the look-ups that one prompt causes.
const maxMentions = 100

// Mentions finds the images that a prompt names as @path or @"a path".
type Mentions struct {
	Cwd, Home string
	Private   *private.Files
	// Warn is told of an image that cannot be shown.
	Warn func(error)
}

func (m Mentions) read(path string) (model.Image, error) {
	if place, found := m.Private.Reached(path); found {
		return model.Image{}, hint.With(fmt.Errorf("it is in %s, which holds %s", place.Path, place.Holds), "copy it elsewhere to show it")
	}
	return files.ReadImage(path)
}

func (m Mentions) images(typed string) []model.Image {
	if !strings.Contains(typed, "@") {
		return nil
	}
	var images []model.Image
	mentions := regexp.MustCompile(`(?:^|[\s(])@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))`)
	for _, match := range mentions.FindAllStringSubmatch(typed, maxMentions) {
		path := match[1] + match[2] + strings.ReplaceAll(strings.TrimRight(match[3], `.,;:!?)"'`), `\ `, " ")
		image, err := m.read(fspath.Abs(path, m.Cwd, m.Home))
		switch {
		case err == nil:
			if !slices.ContainsFunc(images, func(other model.Image) bool { return other.SHA256 == image.SHA256 }) {
				images = append(images, image)
			}
		case regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp)$`).MatchString(path):
			if errors.Is(err, fs.ErrNotExist) {
				err = errors.New("there is no such file")
			}
			m.Warn(fmt.Errorf("@%s is not shown to the model: %w", path, err))
		}
	}
	return images
}
