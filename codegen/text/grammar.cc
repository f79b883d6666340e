// The grammar of .nir, with the rules named as in docs/nir.md.
#include <charconv>
#include <utility>

#include "codegen/text/nir.h"
#include "codegen/text/syntax.h"
#include "support/base/parsing.h"

namespace npu::nir {
namespace {

using Kind = Syntax::Kind;
using Text = std::string_view;

// Grows one statement's syntax, token by token.
class Tree {
 public:
  explicit Tree(const std::function<void(const Statement&)>& take) : take_(take) {}

  [[noreturn]] static void expected(Text what, Text at) { fail_on(at, "expected {}", what); }

  void label(Text text) { label_ = text; }

  template <Kind kKind>
  void open(Text text) {
    if (++terms_ > kMaxTerms) fail_on(text, "the statement has more than {} terms", kMaxTerms);
    if ((kKind == Kind::Chain || kKind == Kind::Negation) && ++nesting_ > kMaxNesting) {
      fail_on(text, "expressions nest more than {} deep", kMaxNesting);
    }
    open_.push_back({kKind, text, std::exchange(label_, {})});
  }

  void close(Text /*text*/) {
    Syntax closed = std::move(open_.back());
    open_.pop_back();
    if (closed.kind == Kind::Chain || closed.kind == Kind::Negation) --nesting_;
    if (closed.kind == Kind::Chain && closed.items.size() == 1) {
      --terms_;
      closed.items[0].label = closed.label;
      open_.back().items.push_back(std::move(closed.items[0]));
    } else {
      open_.back().items.push_back(std::move(closed));
    }
  }

  template <Kind kKind>
  void leaf(Text text) {
    open<kKind>(text);
    close(text);
  }

  void keyword(Text text) { statement_.keyword = text; }
  void element(Text text) { statement_.element = text; }
  void end_name(Text /*text*/) { statement_.name = std::move(harvest()[0]); }
  void end_shape(Text /*text*/) { statement_.shape = std::move(harvest()[0]); }
  void end_value(Text /*text*/) { statement_.value = std::move(harvest()[0]); }
  void end_bindings(Text /*text*/) { statement_.bindings = harvest(); }

  void end_output(Text text) {
    const Text keyword = statement_.keyword;
    end_statement(text);
    statement_.keyword = keyword;
  }

  void end_statement(Text /*text*/) {
    statement_.annotations = harvest();
    take_(std::exchange(statement_, {}));
    terms_ = 0;
  }

  void version(Text text) {
    int number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (end != text.end() || number < 1 || number > kVersion) {
      fail_on(text, "the file has version {} of the format, and this toolchain reads up to {}", text, kVersion);
    }
  }

 private:
  std::vector<Syntax> harvest() { return std::exchange(open_[0].items, {}); }

  const std::function<void(const Statement&)>& take_;
  Statement statement_;
  std::vector<Syntax> open_ = {{}};  // The first holds what is finished.
  Text label_;
  size_t terms_ = 0;
  int nesting_ = 0;
};

}  // namespace

namespace grammar {

using namespace parsing;
using x3::char_;
using x3::eps;
using x3::lexeme;
using x3::lit;

//===-- Tokens ------------------------------------------------------------===//

const auto blank = char_(std::string(" \t\r\n\f\v")) | invisible | ('#' >> *(char_ - x3::eol));

const auto letter = alphabetic | '_';
const auto digit = char_('0', '9');
const auto word_character = letter | digit | '.';

auto keyword(const char* spelling) { return lexeme[x3::no_case[lit(spelling)] >> !word_character]; }

const x3::rule<class WordTag> word = "word";
const x3::rule<class NumberTag> number = "number";
const x3::rule<class StringTag> string = "string";
const x3::rule<class NameTag> name = "name";

const auto exponent = (lit('e') | 'E') >> (lit('+') | '-');
const auto hexadecimal = (lit("0x") | "0X") >> *word_character;
const auto decimal = -lit('.') >> digit >> *(exponent | word_character);
const auto word_def = lexeme[letter >> *word_character];
const auto number_def = lexeme[-lit('-') >> (hexadecimal | decimal | keyword("inf") | keyword("nan"))];
const auto string_def = lexeme['"' >> *(('\\' >> char_) | (char_ - '"' - x3::eol)) >> need('"', "the closing '\"'")];
const auto name_def = on(word, &Tree::leaf<Kind::Word>) | on(string, &Tree::leaf<Kind::String>);
BOOST_SPIRIT_DEFINE(word, number, string, name)

//===-- Expressions -------------------------------------------------------===//

const x3::rule<class ExpressionTag> expression = "expression";
const x3::rule<class OperandTag> operand = "operand";
const x3::rule<class CallTag> call = "call";
const x3::rule<class ListTag> list = "list";
const x3::rule<class LabelTag> label = "label";

const auto close = on(eps, &Tree::close);
// Those of C and Python that the format lacks are read too, so that the error can name them.
const auto foreign_operator = lit("<=") | ">=" | "!=" | "&&" | "||" | "**" | "//" | char_(std::string("%&|^"));
const auto binary_operator = lit("<<") | ">>" | "==" | foreign_operator | char_(std::string("*/+<>-"));

const auto label_def = &(word >> '=' >> !lit('=')) >> on(word, &Tree::label) >> '=';
const auto call_def = &(word >> '(') >> on(word, &Tree::open<Kind::Call>) >> '(' >>
                      *(!lit(')') >> -label >> expression >> need(',' | &lit(')'), "',' or ')'")) >> ')' >> close;
const auto list_def = on(lit('['), &Tree::open<Kind::List>) >>
                      *(!lit(']') >> expression >> need(',' | &lit(']'), "',' or ']'")) >> ']' >> close;
const auto operand_def =
    need(on(number, &Tree::leaf<Kind::Number>) | call | name | list |
             (on(lit('-'), &Tree::open<Kind::Negation>) >> operand >> close) | ('(' >> expression >> need(')', "')'")),
         "an expression");
const auto expression_def = on(eps, &Tree::open<Kind::Chain>) >> operand % on(binary_operator, &Tree::label) >> close;
BOOST_SPIRIT_DEFINE(expression, operand, call, list, label)

//===-- Statements --------------------------------------------------------===//

const x3::rule<class OutputsTag> outputs = "outputs";
const x3::rule<class DefinitionTag> definition = "definition";

// A keyword is one only before a name, so a tensor may well be called `input`.
template <typename Keyword>
auto before_a_name(const Keyword& parser) {
  return &(parser >> (letter | '"')) >> on(parser, &Tree::keyword);
}

const auto outputs_def = before_a_name(keyword("output")) >>
                         (need(name, "a tensor's name") >> on(eps, &Tree::end_name) >> on(eps, &Tree::end_output)) %
                             ',';

const auto kind = before_a_name(keyword("input") | keyword("constant") | keyword("state") | keyword("next"));
const auto type = ':' >> need(on(word, &Tree::element), "an element type") >> -(list >> on(eps, &Tree::end_shape));
const auto bindings = keyword("where") >> &letter >> (need(label, "a name and '='") >> expression) % ',' >>
                      on(eps, &Tree::end_bindings);
const auto definition_def = (kind | on(eps, &Tree::keyword)) >> name >> on(eps, &Tree::end_name) >> -type >>
                            -('=' >> expression >> on(eps, &Tree::end_value) >> -bindings) >>
                            *('@' >> need(call, "an annotation, such as @source(...)")) >>
                            on(eps, &Tree::end_statement);
BOOST_SPIRIT_DEFINE(outputs, definition)

const auto header = keyword("nir") >> &digit;
const auto file = need(header, "'nir 1', with which a .nir file starts") >> on(number, &Tree::version) >>
                  *(outputs | definition) >> need(x3::eoi, "a statement");

}  // namespace grammar

void read_statements(std::string_view text, const std::function<void(const Statement&)>& take) {
  Tree tree(take);
  parsing::parse_all(text, grammar::file, grammar::blank, tree);
}

bool has_header(std::string_view text) {
  const char* start = text.begin();
  return parsing::x3::phrase_parse(start, text.end(), grammar::header, grammar::blank);
}

}  // namespace npu::nir
