package shell

import (
	"path"
	"strings"
)

// fetches knows the programs that download or decode text.
func (c *call) fetches() bool {
	fetched := value{text: anyText, fetched: true}
	switch c.program {
	case "curl":
		o := c.options("-o -H -d -X -u -A -e -F -T -m -w -b -c -D -x -K --output --output-dir --request --data --data-binary --url " +
			"--form --upload-file --user --max-time --cookie-jar --dump-header")
		c.readsArguments(o.values("-T", "--upload-file"))
		for _, data := range o.values("-d", "-F", "--data", "--data-binary", "--form") {
			if _, file, found := strings.Cut(data.text, "@"); found {
				c.readsArguments([]value{literal(file)})
			}
		}
		c.touch(Write, withoutDash(o.values("-c", "-D", "--cookie-jar", "--dump-header"))...)
		files := o.values("-o", "--output")
		if o.has("-O", "--remote-name") {
			files = append(files, remoteNames(append(o.values("--url"), o.operands...))...)
		}
		folder := literal(".")
		for _, given := range o.given {
			if given.name == "--output-dir" { // in full, as --output is another option
				folder = given.arg
			}
		}
		c.download(folder, files)
	case "wget":
		o := c.options("-O -P -o -a -U -T -t --output-document --directory-prefix --header --user-agent")
		c.touch(Write, withoutDash(o.values("-o", "-a"))...)
		if files := o.values("-O", "--output-document"); len(files) > 0 {
			c.download(literal("."), files)
		} else if !o.has("--spider") {
			c.download(o.last(literal("."), "-P", "--directory-prefix"), remoteNames(o.operands))
		}
	case "fetch", "http", "https", "xh", "aria2c", "nc", "ncat", "netcat", "socat", "lynx", "w3m":
	case "base64", "base32", "basenc", "xxd", "uudecode", "rev", "openssl", "gpg":
		output := []string{"-o", "--output"}
		if c.program == "openssl" {
			output = []string{"-out"}
		}
		o := c.options("-in " + strings.Join(output, " "))
		c.readsArguments(append(o.values("-in"), o.operands...))
		fetched.fetched = c.io.in.fetched || o.has("-d", "-D", "-r", "--decode", "--decrypt") || c.program == "uudecode" || c.program == "rev"
		for _, file := range withoutDash(o.values(output...)) {
			c.touch(Write, file)
			c.save(c.world, file.text, fetched, false)
		}
	default:
		return false
	}
	c.print(fetched)
	return true
}

func (c *call) download(folder value, files []value) {
	c.world = c.within(folder)
	for _, file := range withoutDash(files) {
		c.touch(Write, file)
		c.save(c.world, file.text, value{text: anyText, fetched: true}, false)
	}
}

// remoteNames returns the names under which URLs are saved.
func remoteNames(urls []value) []value {
	names := make([]value, len(urls))
	for i, url := range urls {
		address, _, _ := strings.Cut(url.text, "?")
		if names[i] = literal(path.Base(address)); Vague(names[i].text) {
			names[i] = literal(anyName)
		}
	}
	return names
}

// withoutDash drops the "-" that stands for a standard stream.
func withoutDash(files []value) []value {
	var kept []value
	for _, file := range files {
		if file.text != "-" {
			kept = append(kept, file)
		}
	}
	return kept
}
