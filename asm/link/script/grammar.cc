// The grammar of linker scripts, with the rules named as in docs/linker.md.
#include "asm/link/script/builder.h"
#include "support/base/parsing.h"

namespace npu::link::script {
namespace grammar {

using namespace parsing;
using x3::char_;
using x3::eps;
using x3::lexeme;
using x3::lit;

//===-- Tokens ------------------------------------------------------------===//

auto any_of(const char* characters) { return char_(std::string(characters)); }

const auto letter = alphabetic | any_of("_.$");
const auto digit = char_('0', '9');
const auto path_character = letter | digit | any_of("/\\~+-");

const x3::rule<class WordTag> word = "word";
const x3::rule<class PathTag> path = "path";
const x3::rule<class WildcardTag> wildcard = "wildcard";
const auto word_def = lexeme[letter >> *(letter | digit)];
const auto path_def = lexeme[+(path_character - "/*")];
const auto wildcard_def = lexeme[+(path_character | any_of("*?[]^!:"))];
BOOST_SPIRIT_DEFINE(word, path, wildcard)

const auto blank = any_of(" \t\r\n\f\v") | invisible | ("/*" >> x3::seek["*/"]) | ('#' >> *(char_ - x3::eol));

auto keyword(const char* spelling) { return lexeme[lit(spelling) >> !(letter | digit)]; }
auto call_of(const char* spelling) { return keyword(spelling) >> '('; }

template <typename Method>
auto quoted(Method method) {
  return lexeme['"' >> on(*~char_('"'), method) >> need('"', "the closing '\"'")];
}

// Any name may be quoted.
template <typename Bare, typename Method>
auto named(const Bare& bare, Method method) {
  return on(bare, method) | quoted(method);
}

const auto any_name = word | lexeme['"' >> *~char_('"') >> '"'];
const auto open = need('(', "'('");
const auto close = need(')', "')'");
const auto comma = need(',', "','");

//===-- Expressions -------------------------------------------------------===//

const x3::rule<class ExpressionTag> expression = "expression";
const x3::rule<class OperandTag> operand = "operand";
const x3::rule<class CallTag> call = "call";

// In `.bss ADDRESS (NOLOAD)`, the brackets are not a call.
const auto section_type = '(' >> keyword("NOLOAD");

const auto query_name =
    x3::raw[word][([](auto& context) { x3::_pass(context) = Builder::is_query(text_of(context)); })];
const auto call_def = &(word >> &lit('(') >> !section_type) >>
                      ((&query_name >> on(word, &Builder::begin_call) >> '(' >>
                        need(named(path, &Builder::query_argument), "a name")) |
                       (on(word, &Builder::begin_call) >> '(' >> expression % on(lit(','), &Builder::next_argument))) >>
                      close >> on(eps, &Builder::end_call);

const auto operand_def = *(on(any_of("-~!"), &Builder::unary) | '+') >>
                         need(on(lexeme[digit >> *(letter | digit)], &Builder::number) | ('(' >> expression >> close) |
                                  call | named(word, &Builder::symbol),
                              "an expression");

const auto binary_operator =
    (lit("<<") | ">>" | "<=" | ">=" | "==" | "!=" | "&&" | "||" | any_of("*/%+<>&^|-")) - "/*" - "/DISCARD/";
const auto choice = on(lit('?'), &Builder::question) >> expression >>
                    need(on(lit(':'), &Builder::colon), "':'") >> expression >> on(eps, &Builder::end_choice);
const auto expression_def = on(eps, &Builder::open) >> operand % on(binary_operator, &Builder::binary) >> -choice >>
                            on(eps, &Builder::close);
BOOST_SPIRIT_DEFINE(expression, operand, call)

//===-- What may stand in any list ----------------------------------------===//

const x3::rule<class AssignmentTag> assignment = "assignment";
const x3::rule<class AnywhereTag> anywhere = "anywhere";
const x3::rule<class IncludeTag> include = "include";

const auto assignment_operator = lexeme[-(lit("<<") | ">>" | any_of("*/+&^|-")) >> '='];
const auto assignment_def = &(any_name >> assignment_operator) >> named(word, &Builder::begin_assignment) >>
                            on(assignment_operator, &Builder::assignment_operator) >> expression >>
                            on(eps, &Builder::end_assignment);

const auto qualifier = keyword("PROVIDE_HIDDEN") | keyword("PROVIDE") | keyword("HIDDEN");
const auto qualified_assignment = on(qualifier, &Builder::qualify_assignment) >> open >>
                                  need(assignment, "an assignment") >> close;
const auto assertion = call_of("ASSERT") >> expression >> comma >>
                       need(named(word, &Builder::assertion), "a message") >> close;
const auto unsupported = keyword("PHDRS") | keyword("OVERLAY") | keyword("INSERT") | keyword("VERSION") |
                         keyword("NOCROSSREFS") | keyword("STARTUP") | keyword("OUTPUT") | keyword("TARGET") |
                         keyword("SORT_BY_INIT_PRIORITY") | keyword("INPUT_SECTION_FLAGS");

const auto include_def = on(lit("/*"), &Builder::unended_comment) |
                         (keyword("INCLUDE") >> need(named(path, &Builder::include), "the name of a file"));
const auto anywhere_def = ';' | include | (assignment >> need(any_of(";,"), "';'")) | qualified_assignment | assertion |
                          on(unsupported, &Builder::unsupported);
BOOST_SPIRIT_DEFINE(assignment, anywhere, include)

//===-- SECTIONS ----------------------------------------------------------===//

const x3::rule<class ExclusionTag> exclusion = "exclusion";
const x3::rule<class InputSectionsTag> input_sections = "input sections";
const x3::rule<class ContentsTag> contents = "contents";
const x3::rule<class SectionsTag> sections = "sections";

const auto exclusion_def = -(call_of("EXCLUDE_FILE") >> *named(wildcard, &Builder::exclude_file) >> close);
const auto sort = keyword("SORT_BY_ALIGNMENT") | keyword("SORT_BY_NAME") | keyword("SORT");

const auto plain_pattern = exclusion >>
                           (on(unsupported, &Builder::unsupported) | named(wildcard, &Builder::section_pattern));
template <typename Inner>
auto sorted(const Inner& inner) {
  return (on(sort, &Builder::sort_sections) >> open >> need(inner, "a section's name") >> close) | plain_pattern;
}
const auto section_pattern = sorted(sorted(plain_pattern));

const auto file_name = named(wildcard, &Builder::file_pattern);
const auto file_pattern = exclusion >>
                          ((on(sort, &Builder::sort_files) >> open >> need(file_name, "a file's name") >> close) |
                           file_name);
const auto input_sections_def = file_pattern >>
                                -('(' >> need(+(section_pattern >> -lit(',')), "a section's name") >> close) >>
                                on(eps, &Builder::end_input_rule);

const auto kept_sections = on(keyword("KEEP"), &Builder::keep) >> open >>
                           need(input_sections, "input sections") >> close;
const auto datum_keyword = keyword("BYTE") | keyword("SHORT") | keyword("LONG") | keyword("QUAD") | keyword("SQUAD");
const auto datum = on(datum_keyword, &Builder::begin_datum) >> open >> expression >> close >>
                   on(eps, &Builder::end_datum);
const auto fill = call_of("FILL") >> expression >> close >> on(eps, &Builder::fill);
const auto contents_def = *(anywhere | kept_sections | datum | fill | input_sections);

template <typename Method>
auto attribute(const char* spelling, Method method) {
  return -(call_of(spelling) >> expression >> close >> on(eps, method));
}

const auto output_section =
    named(path, &Builder::begin_output) >>
    -(!(section_type | ':' | '{') >> expression >> on(eps, &Builder::output_address)) >>
    -(on(section_type, &Builder::output_not_loaded) >> close) >> need(':', "':' after the section's name") >>
    attribute("AT", &Builder::output_load_address) >> attribute("ALIGN", &Builder::output_alignment) >>
    attribute("SUBALIGN", &Builder::output_input_alignment) >> need('{', "'{'") >> contents >>
    need('}', "input sections, an assignment or '}'") >>
    -('>' >> need(named(word, &Builder::output_region), "a region's name")) >>
    -(keyword("AT") >> '>' >> need(named(word, &Builder::output_load_region), "a region's name")) >>
    -('=' >> expression >> on(eps, &Builder::output_fill)) >> -lit(',') >> on(eps, &Builder::end_output);

const auto entry = call_of("ENTRY") >> need(named(word, &Builder::entry), "a symbol") >> close;
const auto sections_def = *(anywhere | entry | output_section);
BOOST_SPIRIT_DEFINE(exclusion, input_sections, contents, sections)

//===-- MEMORY, and the script as a whole ---------------------------------===//

const x3::rule<class RegionsTag> regions = "regions";
const x3::rule<class CommandsTag> commands = "commands";

const auto origin = need(keyword("ORIGIN") | keyword("org") | keyword("o"), "ORIGIN");
const auto length = need(keyword("LENGTH") | keyword("len") | keyword("l"), "LENGTH");
const auto region = named(word, &Builder::begin_region) >>
                    -('(' >> on(*any_of("rwxailRWXAIL!"), &Builder::region_attributes) >> close) >>
                    need(':', "':'") >> origin >> need('=', "'='") >> expression >> on(eps, &Builder::region_origin) >>
                    -lit(',') >> length >> need('=', "'='") >> expression >> on(eps, &Builder::region_length) >>
                    -lit(',');
const auto regions_def = *(include | region);

template <typename List, typename Method>
auto block(const char* spelling, Method begin, const List& list, const char* what) {
  return on(keyword(spelling), begin) >> need('{', "'{'") >> list >> need(on(lit('}'), &Builder::end_block), what);
}

template <typename Method>
auto names_in(const char* spelling, Method method) {
  return call_of(spelling) >> *(named(path, method) >> -lit(',')) >> close;
}

const auto region_alias = call_of("REGION_ALIAS") >> need(named(word, &Builder::begin_alias), "a name") >> comma >>
                          need(named(word, &Builder::end_alias), "a region's name") >> close;

// The objects and the command line settle both.
const auto ignored = (call_of("OUTPUT_FORMAT") | call_of("OUTPUT_ARCH")) >> *~char_(')') >> close;

const auto commands_def =
    *(anywhere | entry | block("MEMORY", &Builder::begin_memory, regions, "a region or '}'") |
      block("SECTIONS", &Builder::begin_sections, sections, "a section, an assignment or '}'") | region_alias |
      names_in("EXTERN", &Builder::require) | names_in("INPUT", &Builder::input) | names_in("GROUP", &Builder::input) |
      names_in("SEARCH_DIR", &Builder::search_folder) | ignored | on(word, &Builder::unknown_command));
BOOST_SPIRIT_DEFINE(regions, commands)

template <typename List>
void parse_list(std::string_view text, const List& list, Builder& builder) {
  parse_all(text, list >> need(x3::eoi, "a command"), blank, builder);
}

}  // namespace grammar

void parse(std::string_view text, Scope scope, Builder& builder) {
  switch (scope) {
    case Scope::Commands:
      return grammar::parse_list(text, grammar::commands, builder);
    case Scope::Regions:
      return grammar::parse_list(text, grammar::regions, builder);
    case Scope::Sections:
      return grammar::parse_list(text, grammar::sections, builder);
    case Scope::Contents:
      return grammar::parse_list(text, grammar::contents, builder);
  }
}

}  // namespace npu::link::script
