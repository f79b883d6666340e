// What the X3 grammars of linker scripts and of .nir share. Only a grammar's own file includes this.
//
// Rules have no attributes: `on` hands the text that a parser matched to a listener at once. That is sound because
// nothing is taken back. Each alternative is chosen by its first token or by looking ahead, and whatever must follow it
// is wrapped in `need`, which has the listener say what was expected.
#pragma once

#include <string_view>

#include <boost/spirit/home/x3.hpp>

#include "support/base/diagnostic.h"

namespace npu::parsing {

namespace x3 = boost::spirit::x3;

struct Listener;

template <typename Context>
std::string_view text_of(const Context& context) {
  return {x3::_attr(context).begin(), x3::_attr(context).end()};
}

template <typename Parser, typename Method>
auto on(const Parser& parser, Method method) {
  return x3::raw[parser][([method](auto& context) { (x3::get<Listener>(context).*method)(text_of(context)); })];
}

// The listener's `expected(what, at)` throws.
template <typename Parser>
auto need(const Parser& parser, const char* what) {
  return parser |
         x3::raw[x3::eps][([what](auto& context) { x3::get<Listener>(context).expected(what, text_of(context)); })];
}

// Text that was pasted from a page or joined from several files has no-break spaces and byte order marks in it.
inline const auto invisible = x3::lit("\xc2\xa0") | "\xef\xbb\xbf";

// Other bytes of UTF-8 sequences count as letters.
inline const auto alphabetic = x3::char_('a', 'z') | x3::char_('A', 'Z') | (x3::char_('\x80', '\xff') - invisible);

// `rule` must end by needing the end of the text.
template <typename Rule, typename Blank, typename Target>
void parse_all(std::string_view text, const Rule& rule, const Blank& blank, Target& listener) {
  const char* position = text.data();
  ensure(x3::phrase_parse(position, text.data() + text.size(), x3::with<Listener>(listener)[rule], blank));
}

}  // namespace npu::parsing
