#include "codegen/text/nir.h"

#include <map>
#include <set>

#include "codegen/passes/optimize.h"
#include "codegen/reference/interpreter.h"
#include "support/base/text.h"
#include "tests/codegen/cases.h"
#include "tests/harness/testing.h"

namespace npu::testing {
namespace {

// Compares two graphs field by field, whatever their numbering. It shares nothing with the printer.
class Comparison {
 public:
  Comparison(const ir::Graph& a, const ir::Graph& b) : a_(a), b_(b) {}

  bool graphs() {
    const auto tensor = [&](ir::TensorId x, ir::TensorId y) { return tensors(x, y); };
    return std::ranges::equal(a_.arguments(), b_.arguments(), tensor) && a_.inputs.size() == b_.inputs.size() &&
           std::ranges::equal(a_.results(), b_.results(), tensor) &&
           std::ranges::equal(a_.states, b_.states, [](auto& x, auto& y) { return *x.initial == *y.initial; }) &&
           std::ranges::equal(a_.operators, b_.operators, [&](auto& x, auto& y) { return operators(x, y); });
  }

 private:
  static bool contents(const std::shared_ptr<const Bytes>& x, const std::shared_ptr<const Bytes>& y) {
    return x && y ? *x == *y : x == y;
  }

  bool tensors(ir::TensorId x, ir::TensorId y) {
    return twins_.try_emplace(x, y).first->second == y && a_[x].name == b_[y].name && a_[x].type == b_[y].type &&
           a_[x].quantization == b_[y].quantization && contents(a_[x].constant, b_[y].constant) &&
           contents(a_[x].required, b_[y].required);
  }

  bool views(const ir::View& x, const ir::View& y) { return x.shape == y.shape && tensors(x.tensor, y.tensor); }

  template <typename Core>
  bool cores(const Core& x, const Core& y) {
    bool same = true;
    if constexpr (requires { x.input; }) same &= views(x.input, y.input);
    if constexpr (requires { x.indices; }) same &= views(x.indices, y.indices);
    if constexpr (requires { x.rows; }) same &= x.rows == y.rows && x.columns == y.columns;
    if constexpr (requires { x.groups; }) same &= x.groups == y.groups;
    if constexpr (requires { x.transposed; }) same &= x.transposed == y.transposed;
    if constexpr (requires { x.reducer; }) same &= x.reducer == y.reducer;
    if constexpr (requires { x.weights; }) {
      same &= views(x.weights, y.weights) && x.input_zero == y.input_zero && x.weight_zero == y.weight_zero;
    }
    if constexpr (requires { x.pieces; }) {
      same &= std::ranges::equal(x.pieces, y.pieces, [&](const ir::Piece& p, const ir::Piece& q) {
        return views(p.input, q.input) && p.origin == q.origin && p.extents == q.extents && p.strides == q.strides &&
               p.offset == q.offset;
      });
    }
    return same;
  }

  bool operators(const ir::Operator& x, const ir::Operator& y) {
    seen_.clear();
    return x.sources == y.sources && x.shape == y.shape && tensors(x.output, y.output) &&
           nodes(x, x.expression.result(), y, y.expression.result());
  }

  bool nodes(const ir::Operator& x, ir::NodeId i, const ir::Operator& y, ir::NodeId j) {
    const ir::Node& p = x.expression[i];
    const ir::Node& q = y.expression[j];
    if (!seen_.emplace(i, j).second) return true;
    if (p.opcode != q.opcode || p.lane != q.lane) return false;
    for (int k = 0; k < arity(p.opcode); ++k) {
      if (!nodes(x, p.arguments[k], y, q.arguments[k])) return false;
    }
    if (p.opcode == ir::Opcode::Side) return views(x.sides[p.value], y.sides[q.value]);
    if (p.opcode == ir::Opcode::Table) return tensors(x.sides[p.value].tensor, y.sides[q.value].tensor);
    if (p.opcode != ir::Opcode::Core) return p.value == q.value;
    return x.core.index() == y.core.index() &&
           std::visit([&]<typename Core>(const Core& core) { return cores(core, std::get<Core>(y.core)); }, x.core);
  }

  const ir::Graph& a_;
  const ir::Graph& b_;
  std::map<ir::TensorId, ir::TensorId> twins_;
  std::set<std::pair<ir::NodeId, ir::NodeId>> seen_;
};

void check_round_trip(const ir::Graph& graph) {
  const std::string text = nir::print(graph);
  INFO(nir::print(graph, nir::LargeConstants::LeftOut));
  const ir::Graph again = nir::parse(text, "a.nir");
  CHECK(Comparison(graph, again).graphs());
  CHECK((nir::print(again) == text));
}

ir::Graph parse(std::string_view statements) { return nir::parse(format("nir 1\n{}\n", statements), "a.nir"); }

// The elements of `y`, in a graph with no inputs.
std::string evaluate(std::string_view statements) {
  const ir::Graph graph = parse(format("{}\noutput y", statements));
  const Bytes bytes = reference::interpret(graph, std::span<const ByteSpan>())[0];
  const TensorType& type = graph[graph.outputs[0]].type;
  std::string text = to_string(type);
  for (int64_t i = 0; i < element_count(type.shape); ++i) {
    const ir::Value value = ir::load_value(type.element, bytes.data(), i);
    text += is_float(type.element) ? format(" {:.4}", ir::to_float(value)) : format(" {}", value);
  }
  return text;
}

TEST_CASE("every sweep reads back as it was, before and after optimising") {
  for (const std::string& name : sweep_names()) {
    for (const Case& each : sweep(name)) {
      INFO(each.name);
      check_round_trip(each.graph);
      check_round_trip(optimize(each.graph));
    }
  }
}

TEST_CASE("names of any bytes read back") {
  std::vector<std::string> names = {"",
                                    "",
                                    "input",
                                    "output",
                                    "where",
                                    "nan",
                                    "INF",
                                    "inf.1",
                                    "v1",
                                    "a b",
                                    "9",
                                    "x.1",
                                    "x",
                                    "x",
                                    "tensor.1",
                                    "bits",
                                    "same",
                                    std::string(100, 'x'),
                                    std::string(50, '/')};
  for (int byte = 0; byte < 256; ++byte) names.push_back({static_cast<char>(byte), '7', static_cast<char>(byte)});
  std::string text = "input t0: i32[2]\n";
  for (size_t i = 1; i < names.size(); ++i) append(text, "t{} = a * a where a = t{} + 1\n", i, i - 1);
  ir::Graph graph = parse(text + "output t1");
  for (size_t i = 0; i < names.size(); ++i) graph.tensors[i].name = names[i];
  for (size_t i = 0; i < graph.operators.size(); ++i) graph.operators[i].sources.assign(i % 3, names[i]);
  check_round_trip(graph);
}

TEST_CASE("every kind of float reads back to the bit") {
  Random random(1);
  ir::Graph graph = parse("constant f: f32[4] = 0\nconstant h: bf16[4] = 0\ny = f + h + 1.0\noutput y");
  for (int i = 0; i < 1000; ++i) {
    const auto bits = [&] {
      const int64_t exponent = random.pick<int64_t>({0, 1, 127, 254, 255, random.between(0, 255)});
      const int64_t fraction = random.pick<int64_t>({0, 1, 1 << 16, 1 << 22, random.between(0, (1 << 23) - 1)});
      return static_cast<uint32_t>(random.between(0, 1) << 31 | exponent << 23 | fraction);
    };
    Bytes floats;
    Bytes halves;
    for (int k = 0; k < 4; ++k) {
      push(floats, bits());
      push(halves, static_cast<uint16_t>(bits() >> 16));
    }
    graph.tensors[0].constant = std::make_shared<const Bytes>(floats);
    graph.tensors[1].constant = std::make_shared<const Bytes>(halves);
    graph.operators[0].expression.nodes.end()[-2].value = bits();
    check_round_trip(graph);
  }
}

TEST_CASE("the longest expression reads back, however it leans") {
  for (const bool leans_left : {false, true}) {
    ir::Graph graph = parse("input x: i32[2]\ny = x\noutput y");
    ir::Expression& expression = graph.operators[0].expression;
    for (ir::NodeId last = 0; last < 1023;) {
      last = expression.apply(ir::Opcode::Subtract, leans_left ? last : 0, leans_left ? 0 : last);
    }
    check_round_trip(graph);
  }
}

TEST_CASE("operators bind as in C, and a number takes its neighbour's lane") {
  CHECK(evaluate("y = 1 + 2 * 3 - 4 - 5") == "i32[] -2");
  CHECK(evaluate("y = 1 << 2 + 1 > 7 == 1") == "i32[] 1");
  CHECK(evaluate("y = -(2 - 5) * - 2 -1") == "i32[] -7");
  CHECK(evaluate("y = [7, 8] / 2") == "i32[2] 3 4");
  CHECK(evaluate("y = f32([7, 8]) / 2") == "f32[2] 3.5 4");
  CHECK(evaluate("y = 1 / 4.0 + sqrt(4) + 1e-2 + .5") == "f32[] 2.76");
  CHECK(evaluate("y = i64(1) << 40") == "i64[] 1099511627776");
  CHECK(evaluate("y: i64 = -9223372036854775808") == "i64[] -9223372036854775808");
  CHECK(evaluate("y = 010 + 0x1e") == "i32[] 40");
  CHECK(evaluate("y = 0x1e+1") == "i32[] 31");
  CHECK(evaluate("y: i8 = [100, -100] * 2") == "i8[2] 127 -128");
  CHECK(evaluate("y = b * b where a = [1, 2] + 1, b = a + a") == "i32[2] 16 36");
  CHECK(evaluate("y = table([10, 20, 30], [2, -1, 9])") == "i32[3] 30 10 30");
}

TEST_CASE("arithmetic on whole numbers takes a lane as one number does") {
  CHECK(evaluate("y = [3.0] * (1/2)") == "f32[1] 1.5");
  CHECK(evaluate("y = f32(1/2)") == "f32[] 0.5");
  CHECK(evaluate("y: f32 = -(1/2)") == "f32[] -0.5");
  CHECK(evaluate("y = sqrt(1/4) + 1/(1 << 2)") == "f32[] 0.75");
  CHECK(evaluate("y = i64(1 << 40)") == "i64[] 1099511627776");
  CHECK(evaluate("y = 7/2") == "i32[] 3");
  CHECK(evaluate("y = f32(i32(a)) + a where a = 7/2") == "f32[] 6.5");
  check_round_trip(parse("input x: f32[2]\ny = x * (1/2) + (1 << 3) + f32(i32(7/2))\noutput y"));
}

TEST_CASE("what the errors advise gives the wanted values") {
  CHECK(evaluate("y: i8 = i32([0.26, 99] * 10)") == "i8[2] 3 127");
  CHECK(evaluate("y = (a > 0) + (a == 0) where a = [-1, 0, 1, nan]") == "f32[4] 0 1 1 0");
  CHECK(evaluate("y = (a == 0) == 0 where a = [-1, 0, nan]") == "f32[3] 1 0 1");
}

TEST_CASE("a clamp whose bounds cross reads back") {
  check_round_trip(parse("input x: f32[2]\ny = clamp(x, 6, 0)\noutput y"));
}

TEST_CASE("a long axis is refused before its positions are listed") {
  const auto on_long_axis = [](std::string_view value) {
    return error_of([&] { parse(format("input x: i8[2, 200000000]\ny = {}\noutput y", value)); });
  };
  CHECK_CONTAINS(on_long_axis("argmax(x)"), "a list of 200000000 positions, and the limit is 16777216");
  CHECK_CONTAINS(on_long_axis("pad(x, [0, 1], reflect)"), "a list of 200000002 positions");
  CHECK(on_long_axis("pad(x, [[0, 1], 0], edge)") == "");
}

TEST_CASE("a declared shape reshapes or broadcasts") {
  CHECK(evaluate("y: i32[2, 2] = [1, 2, 3, 4]") == "i32[2, 2] 1 2 3 4");
  CHECK(evaluate("y: i32[2, 2] = [1, 2]") == "i32[2, 2] 1 2 1 2");
  CHECK(evaluate("y: u8[3] = 7") == "u8[3] 7 7 7");
  CHECK(evaluate("y = [[10], [20]] + [1, 2]") == "i32[2, 2] 11 12 21 22");
}

TEST_CASE("windows have defaults") {
  const auto on_image = [](std::string_view value) {
    return evaluate(
        format("constant x: i8[1, 3, 3, 1] = [1, 2, 3, 4, 5, 6, 7, 8, 9]\n"
               "constant w: i8[1, 2, 2, 1] = 1\ny = {}",
               value));
  };
  CHECK(on_image("contraction(x, w)") == "i32[1, 2, 2, 1] 12 16 24 28");
  CHECK(on_image("contraction(x, w, stride=2, padding=same)") == "i32[1, 2, 2, 1] 12 9 15 9");
  CHECK(on_image("contraction(x, w, stride=2, padding=[[1, 0], 0])") == "i32[1, 2, 1, 1] 3 24");
  CHECK(on_image("contraction(x, w, dilation=2, input_zero=1, weight_zero=-1)") == "i32[1, 1, 1, 1] 32");
  CHECK(on_image("pooling(x, maximum, [1, 3])") == "i32[1, 3, 1, 1] 3 6 9");
  CHECK(on_image("pooling(x, minimum, 2) + contraction(x, w)") == "i32[1, 2, 2, 1] 13 18 28 33");
  CHECK(on_image("x - pooling(x, maximum, 3)") == "i32[1, 3, 3, 1] -8 -7 -6 -5 -4 -3 -2 -1 0");
}

TEST_CASE("each word gives what its name says") {
  const auto on_matrix = [](std::string_view value) {
    return evaluate(format("constant x: i8[2, 3] = [[1, 2, 3], [6, 5, 4]]\ny = {}", value));
  };
  CHECK(on_matrix("reshape(x, [-1])") == "i8[6] 1 2 3 6 5 4");
  CHECK(on_matrix("transpose(x, [1, 0])") == "i8[3, 2] 1 6 2 5 3 4");
  CHECK(on_matrix("slice(x, axis=1, begin=2, count=2, step=-2)") == "i8[2, 2] 3 1 4 6");
  CHECK(on_matrix("concatenate(x + 1, [[0], [9]], axis=1)") == "i32[2, 4] 2 3 4 0 7 6 5 9");
  CHECK(on_matrix("broadcast([1, 2], [2, 2])") == "i32[2, 2] 1 2 1 2");
  CHECK(on_matrix("pad(x, [0, [1, 0]], -1)") == "i8[2, 4] -1 1 2 3 -1 6 5 4");
  CHECK(on_matrix("pad(x, [0, [0, 1]], reflect)") == "i8[2, 4] 1 2 3 2 6 5 4 5");
  CHECK(on_matrix("take(x, [2, 0], axis=1)") == "i8[2, 2] 3 1 4 6");
  CHECK(on_matrix("depth_to_space(reshape([1, 2, 3, 4], [1, 1, 1, 4]), 2)") == "i32[1, 2, 2, 1] 1 2 3 4");
  CHECK(on_matrix("space_to_depth(reshape([1, 2, 3, 4], [1, 2, 2, 1]), 2)") == "i32[1, 1, 1, 4] 1 2 3 4");
  CHECK(on_matrix("matmul(x, x, transposed=true)") == "i32[2, 2] 14 28 28 77");
  CHECK(on_matrix("reduce(x, sum, [0])") == "i32[1, 3] 7 7 7");
  CHECK(on_matrix("argmax(x) * 10 + argmin(x)") == "i32[2, 1] 20 2");
  CHECK(on_matrix("mean(f32(x))") == "f32[2, 1] 2 5");
  CHECK(on_matrix("softmax([0.0, 1.0])") == "f32[2] 0.2689 0.7311");
  CHECK(on_matrix("normalize([1.0, 5.0], epsilon=0)") == "f32[2] -1 1");
  CHECK(on_matrix("abs(x - 4) + relu(x - 4)") == "i32[2, 3] 3 2 1 4 2 0");
  CHECK(on_matrix("concatenate(logistic(v), tanh(v), erf(v), gelu(v), hard_swish(v), axis=0) where v = [1.0]") ==
        "f32[5] 0.7311 0.7616 0.8427 0.8413 0.6667");
}

TEST_CASE("a file reads the same however it was saved") {
  const std::string clean = "nir 1\n# A comment.\ninput x: f32[2]\ny = maximum(x, -inf) @source(\"a\")\noutput y\n";
  const std::string expected = nir::print(nir::parse(clean, "a.nir"));
  for (const std::string_view text : {
           "\xef\xbb\xbfnir 1\r\n# A comment.\r\ninput\tx: f32[2]\r\ny = maximum(x, -inf) @source(\"a\")\r\noutput y",
           "\n# \xc3\xa9\rNIR 1\rINPUT x : F32 [2,]\ry\xc2\xa0=\r Maximum(x,\r -Inf)\r@SOURCE(\"a\") OUTPUT y #",
       }) {
    CHECK(nir::has_header(text));
    CHECK(nir::print(nir::parse(text, "a.nir")) == expected);
  }
  CHECK(evaluate("gr\xc3\xb6\xc3\x9f = 3\ny = gr\xc3\xb6\xc3\x9f\xc2\xa0+ 1") == "i32[] 4");
  CHECK(!nir::has_header("nirvana 1"));
}

TEST_CASE("an error has a line, a column and a caret") {
  CHECK(error_of([] { parse("input image: i8[4]\r\ny = imgae + 1"); }) ==
        "a.nir:3:5: error: there is no tensor 'imgae' before this; did you mean 'image'?\n"
        "y = imgae + 1\n"
        "    ^~~~~\n");
  CHECK_CONTAINS(error_of([] { nir::parse("", "a.nir"); }), "a.nir:1:1: error: expected 'nir 1'");
  CHECK_CONTAINS(error_of([] { nir::parse("nir 2", "a.nir"); }), "1:5: error: the file has version 2");

  const std::pair<std::string, std::string_view> cases[] = {
      {"y = (x + 1 ]", "3:12: error: expected ')'"},
      {"y = x + * 2", "3:9: error: expected an expression"},
      {"y = minimum(x 1)", "3:15: error: expected ',' or ')'"},
      {"y = \"x", "3:7: error: expected the closing '\"'"},
      {R"(y = "a\b")", "3:7: error: a backslash goes before"},
      {"; y = 3", "3:1: error: expected a statement"},
      {"inptu z: i8[1]", "3:1: error: expected '=' and a value for inptu; did you mean 'input'?"},
      {"input z: i8", "3:7: error: expected a type and a shape"},
      {"input z: int8[1]", "3:10: error: 'int8' is not an element type"},
      {"input z: i8[0]", "3:12: error: the shape [0] has an empty"},
      {"input z: f32[1000000, 1000000]", "over the limit"},
      {"input z: i8[1] @quantized(nan)", "3:27: error: a scale is positive and finite"},
      {"input z: i8[1] @source(\"a\")", "3:17: error: expected @name or @quantized"},
      {"x = 1", "3:1: error: 'x' is defined twice"},
      {"y = y", "3:5: error: there is no tensor 'y' before this"},
      {"y = x + 1.5", "3:9: error: 1.5 does not fit i32"},
      {"y = x + 12abc", "3:9: error: '12abc' is not a number"},
      {"y = 1e99", "3:5: error: 1e99 is outside the range of f32"},
      {"y = f32(x) * x", "3:12: error: multiply needs f32 here, not i8; convert with f32(...)"},
      {"y = exp(x)", "3:5: error: exp does not work on i32"},
      {"y: f32 = x", "3:1: error: the value is i8, which cannot be stored as f32; convert with f32(...)"},
      {"y: i8 = f32(x) * 10", "3:1: error: the value is f32, which cannot be stored as i8; convert with i32(...)"},
      {"y = x >= 0", "3:7: error: there is no operator '>='; write (a > b) + (a == b)"},
      {"y = x + 1 <= 0", "3:11: error: there is no operator '<='; write (a < b) + (a == b)"},
      {"y = x != 0", "3:7: error: there is no operator '!='; write (a == b) == 0"},
      {"y = x % 2", "3:7: error: there is no operator '%', only == < > << >> + - * /"},
      {"y: i8[2] = x", "3:1: error: the value has the shape [1, 2, 2, 1], not [2]"},
      {"y = maxmum(x, 0)", "3:5: error: there is no function 'maxmum'; did you mean 'maximum'?"},
      {"y = clamp(x, 0)", "3:5: error: clamp takes 3 arguments in order, not 2"},
      {"y = pooling(x, sum)", "3:5: error: pooling needs its argument 'window'"},
      {"y = pooling(x, mean, 2)", "3:16: error: expected one of sum, minimum, maximum"},
      {"y = pooling(x, sum, 2, strides=2)", "3:24: error: pooling has no argument 'strides', only input, reducer"},
      {"y = pooling(x, sum, 2, stride=0)", "3:5: error: its window's stride is 0"},
      {"y = pooling(x, sum, 3)", "3:5: error: its window spans 3 elements, but there are only"},
      {"y = contraction(x, x)", "3:5: error: its weights are not constant"},
      {"y = move([4], piece(x, strides=[2]))", "3:5: error: piece 0: it reads elements 0 to 6 of only 4"},
      {"y = move([4])", "3:5: error: its pieces cover 0 of 4 elements"},
      {"constant c: i8 = [1, 200]", "3:22: error: 200 does not fit i8"},
      {"constant c = [[1, 2], [3]]", "3:23: error: expected a list of 2"},
      {"constant c: i8[3] = [1, 2]", "3:21: error: the list has the shape [2], not [3]"},
      {"constant c: i8[3] = base64(\"AA==\")", "3:21: error: it holds 1 bytes, but i8[3] needs 3"},
      {"constant c: i8[3] = base64(\"...\")", "3:21: error: the text is not base64"},
      {"constant c = file(\"../c.npy\")", "3:14: error: '../c.npy' lies outside the model's folder"},
      {"constant c: i8[1000, 1000, 1000] = 0", "tensors filled with one number take over 256 MiB"},
      {"state s: i8[1]\noutput x", "3:7: error: the state has no 'next s = ...'"},
      {"next x = x", "3:6: error: 'x' is not a state"},
      {"y = x", "4:1: error: expected 'output'"},
      {"y = " + std::string(100000, '('), "3:69: error: expressions nest more than 64 deep"},
      {"y = " + std::string(100000, '-'), "expressions nest more than 64 deep"},
      {"y = x" + join(Shape(2000), "", [](int64_t) { return " + x"; }), "the statement has more than 1024 nodes"},
  };
  for (const auto& each : cases) {
    INFO(each.second);
    CHECK_CONTAINS(error_of([&] { parse("input x: i8[1, 2, 2, 1]\n" + each.first); }), each.second);
  }
}

}  // namespace
}  // namespace npu::testing
