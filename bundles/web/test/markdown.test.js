import { assert, test } from "chi/test";
import { toMarkdown } from "../scripts/markdown.js";

const converts = (name, ...pairs) =>
  test(name, () => {
    for (const [html, markdown] of pairs) assert.equal(toMarkdown(html, "https://a.example/docs/page"), markdown);
  });

converts(
  "text",
  ["<H2>A\r\n  b<a href='#b'>¶</a></H2><p>one <b>two </b><em>three</em><br>four<p>five", "## A b\n\none **two** *three*\nfour\n\nfive"],
  ["1 < 2 &amp;amp; caf&eacute;&nbsp;&#x1F600; &#146; &Omega;&omega; &yuml; &unknown; &#0; 10<sup>3</sup>", "1 < 2 &amp; café 😀 ’ Ωω ÿ &unknown; \ufffd 10^3"],
  ["<blockquote><p>a</p><p>b</p></blockquote><hr>", "> a\n> \n> b\n\n---"],
);

converts(
  "links and images",
  ['<a title="a > b" href="../x?a=1&amp;b=(2)">see <i>this</i></a>', "[see *this*](https://a.example/x?a=1&b=%282%29)"],
  ['<base href="/v2/"><a href=y/>y</a> <a href="javascript:go()">go</a>', "[y](https://a.example/v2/y/) go"],
  ['<img src="a.png" alt="A"><img src="b.png"> <img alt=C src="data:image/png;base64,AAAA">', "![A](https://a.example/docs/a.png) C"],
);

converts(
  "code",
  ['<pre><code class="x language-go">\nif a &lt; b {\n\n\t<span>f</span>()\n}\n</code></pre>', "```go\nif a < b {\n\n\tf()\n}\n```"],
  ["<pre>```</pre><code>a`b</code>", "````\n```\n````\n\n`` a`b ``"],
);

converts(
  "lists and tables",
  ["<ol start=9><li>a<ul><li>b<li>c</ul><li><pre>d\n e</pre></ol>", "9. a\n   - b\n   - c\n10. ```\n    d\n     e\n    ```"],
  ["<table><tr><th colspan=2>a<tr><td>b|c<td><p>d<p>e</table>", "| a |  |\n| --- | --- |\n| b\\|c | d e |"],
  ["<table><tr><td><h1>a</h1><td>b</table>", "# a\n\nb"],
);

converts(
  "what a reader would not see, and what surrounds the content",
  ["<title>T &amp; U</title><style>p{}</style><SCRIPT>if (a</b) '<p>x'</SCRIPT><!-- <p>c --><nav>m</nav><p hidden>h<p style='display: none'>n<p>text", "# T & U\n\ntext"],
  ["<title>T</title><header>site</header><main><h1>H</h1><svg><title>icon</title><path/></svg></main><footer>f</footer>", "# H"],
  ["<title>App</title><div id=root></div>", ""],
);

test("no page is too deep or too broken", { timeoutMs: 60_000 }, () => {
  for (const piece of ["<div>", "<ul><li>", "<table><tr><td>", "<b>", "</p>", "<", "<a = ", "&", "<blockquote>"]) {
    assert.match(toMarkdown(`é start ${piece.repeat(2000)} end`, "https://a.example"), /start/);
  }
  for (const rest of ["<!--", "<script>", '<a href="', "<p", "</"]) assert.equal(toMarkdown(`start${rest}`, "https://a.example"), "start");
});

test("a page with too many elements is cut, and says so", { timeoutMs: 60_000 }, () => {
  assert.match(toMarkdown(`start${"<wbr>".repeat(30_000)}end`, "https://a.example"), /^start\n\n\[The page has too many/);
});
