#include "report/html/page.h"

#include "support/text.h"

namespace softwarp::report::html {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2330; --faint: #5a6474; --rule: #d8dde5; --tint: #f1f4f8;
  --main: #1f62c0; --pale: #cfe0f8; --warn: #b3400d; --warn-pale: #fdeadf; }
@media (prefers-color-scheme: dark) { :root { --paper: #15191f; --ink: #e3e8ef; --faint: #9ca7b8; --rule: #39424f;
  --tint: #1f252e; --main: #7ab0ff; --pale: #27426b; --warn: #ffa277; --warn-pale: #42281b; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1120px;
  margin: 0 auto; padding: 8px 16px 48px; }
h2 { border-top: 2px solid var(--ink); padding-top: 16px; margin: 40px 0 4px; font-size: 19px; }
h3 { margin: 26px 0 8px; font-size: 16px; }
h2, td, li, figcaption { overflow-wrap: anywhere; }
a { color: var(--main); }
summary { cursor: pointer; margin-top: 20px; font-weight: 600; }
.note, figcaption { color: var(--faint); font-size: 13.5px; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule); }
th { font-weight: 600; font-size: 13.5px; }
.n { text-align: right; white-space: nowrap; }
.findings { padding: 0; list-style: none; }
.findings li { border-left: 4px solid var(--warn); background: var(--warn-pale); padding: 6px 12px; margin: 6px 0; }
.source { font-size: 13px; width: 100%; }
.source td { border: 0; padding: 0 8px; }
.source .code { font-family: ui-monospace, monospace; white-space: pre-wrap; tab-size: 4; width: 100%; }
.source .number { color: var(--faint); text-align: right; white-space: nowrap; }
.source .bad { background: var(--warn-pale); }
.source .finding { color: var(--warn); font-weight: 600; }
.source tr:target { outline: 2px solid var(--main); }
.bar { background: linear-gradient(to left, var(--pale) var(--share), transparent var(--share)); }
.row { display: flex; flex-wrap: wrap; gap: 12px 20px; }
figure { margin: 0 0 10px; max-width: 100%; }
.row figure { width: min-content; }
figure div { overflow-x: auto; }
svg { font: 11px system-ui, sans-serif; fill: var(--faint); display: block; }
svg .grid { stroke: var(--rule); fill: none; }
svg .line { stroke: var(--main); stroke-width: 2; fill: none; }
svg .dashed { stroke: var(--faint); stroke-width: 1.5; stroke-dasharray: 5 4; fill: none; }
svg .point { fill: var(--warn); stroke: var(--paper); }
svg .empty { fill: var(--tint); stroke: var(--rule); }
svg .moved { fill: var(--warn-pale); stroke: var(--warn); }
svg .used { fill: var(--pale); stroke: var(--main); }
svg .label { fill: var(--ink); }
.c0 { --c: #2f7ed8; } .c1 { --c: #e06c00; } .c2 { --c: #1a9e77; } .c3 { --c: #cc4fa0; }
.c4 { --c: #8a6fd6; } .c5 { --c: #b09a00; } .c6 { --c: #d43d3d; } .c7 { --c: #7d8794; }
svg .series { stroke: var(--c); fill: var(--c); stroke-width: 2; }
svg .hollow { fill: var(--paper); }
span.series { border-left: 14px solid var(--c); padding: 0 14px 0 5px; white-space: nowrap; }
)css";

}  // namespace

std::string escape(std::string_view raw) {
  std::string result;
  for (const char c : raw) {
    const bool is_control = static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n';
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      result += text("&#{};", static_cast<int>(c));
    } else {
      result += is_control ? ' ' : c;
    }
  }
  return result;
}

std::string page(std::string_view title, std::string_view body) {
  return text(R"html(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}</body></html>
)html",
              escape(title), kStyle, body);
}

std::string figure(std::string_view drawing, std::string_view caption) {
  return text("<figure><div>{}</div><figcaption>{}</figcaption></figure>\n", drawing, escape(caption));
}

}  // namespace softwarp::report::html
