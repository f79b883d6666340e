#include "isa/tblgen/fork.h"

#include <algorithm>

#include <llvm/TableGen/Record.h>

#include "support/base/diagnostic.h"

namespace npu::tblgen {
namespace {

using llvm::Record;
using Records = std::vector<Record*>;

Records in_order(const llvm::RecordKeeper& keeper, llvm::StringRef class_name) {
  Records records = keeper.getAllDerivedDefinitionsIfDefined(class_name);
  std::ranges::sort(records, llvm::LessRecordByID());
  return records;
}

void set_text(Record& record, llvm::StringRef member, const llvm::Twine& text) {
  record.getValue(member)->setValue(llvm::StringInit::get(record.getRecords(), text.str()));
}

void override_member(Record& record, llvm::StringRef member, const Record& from) {
  if (!from.isValueUnset(member)) record.getValue(member)->setValue(from.getValueInit(member));
}

void rename(Record& isa, const Record& fork) {
  const llvm::StringRef name = fork.getValueAsString("Name");
  for (Record* configuration : in_order(isa.getRecords(), "Configuration")) {
    llvm::StringRef rest = configuration->getValueAsString("Name");
    if (rest.consume_front((isa.getValueAsString("Name") + "-").str()))
      set_text(*configuration, "Name", name + "-" + rest);
  }
  for (const char* member : {"Name", "Revision", "ElfMachine"}) override_member(isa, member, fork);
  set_text(isa, "Manual", fork.getValueAsString("Manual").trim() + "\n\n" + isa.getValueAsString("Manual").trim());
}

// Formats share the records of their operands, so the one that moves is a copy.
Record* moved(const Record& operand, const Record& move) {
  llvm::RecordKeeper& keeper = operand.getRecords();
  auto owner = std::make_unique<Record>(operand);
  Record* copy = owner.get();
  copy->setName(llvm::StringInit::get(keeper, format("moved operand {}", copy->getID())));
  for (const char* member : {"Field", "Base"}) override_member(*copy, member, move);
  keeper.addDef(std::move(owner));
  return copy;
}

void move_operands(Record& instruction, const Record& relayout, const std::string& place) {
  const llvm::ListInit& list = *instruction.getValueAsListInit("Operands");
  std::vector<llvm::Init*> operands(list.begin(), list.end());
  for (const Record* move : relayout.getValueAsListOfDefs("Moves")) {
    const llvm::StringRef name = move->getValueAsString("Operand");
    const auto record = [](llvm::Init* operand) { return llvm::cast<llvm::DefInit>(operand)->getDef(); };
    const auto found = std::ranges::find(
        operands, name, [&](llvm::Init* operand) { return record(operand)->getValueAsString("Name"); });
    if (found == operands.end()) fail_at(place, "{} has no operand '{}'", instruction.getName().str(), name.str());
    *found = moved(*record(*found), *move)->getDefInit();
  }
  instruction.getValue("Operands")->setValue(llvm::ListInit::get(operands, list.getElementType()));
  override_member(instruction, "Reserved", relayout);
}

// TableGen places a nameless record where its class is defined, so faults are reported at the fork. That also goes for
// those that later checks find in an instruction that it has changed.
void apply_relayout(const Record& relayout, const Record& fork, const std::string& place) {
  const llvm::StringRef name = relayout.getValueAsString("Format");
  Records instructions = in_order(relayout.getRecords(), "Instruction");
  std::erase_if(instructions, [&](const Record* r) { return r->getValueAsString("Format") != name; });
  if (instructions.empty()) fail_at(place, "no instruction has the format '{}'", name.str());
  for (Record* instruction : instructions) {
    move_operands(*instruction, relayout, place);
    instruction->appendLoc(fork.getLoc().back());
  }
}

}  // namespace

std::set<const Record*> apply_forks(llvm::RecordKeeper& keeper, const PlaceOf& place_of) {
  std::set<const Record*> dropped;
  for (const Record* fork : in_order(keeper, "Fork")) {
    for (Record* isa : in_order(keeper, "Isa")) {
      if (fork->getValueAsString("Name").equals_insensitive(isa->getValueAsString("Name")))
        fail_at(place_of(*fork), "a fork needs a name of its own: that is how tools tell its objects apart");
      rename(*isa, *fork);
    }
    for (const Record* relayout : fork->getValueAsListOfDefs("Relayouts"))
      apply_relayout(*relayout, *fork, place_of(*fork));
    for (const Record* feature : fork->getValueAsListOfDefs("Lacks")) {
      for (const Record* instruction : feature->getValueAsListOfDefs("Instructions")) dropped.insert(instruction);
    }
  }
  for (const Record* pseudo : in_order(keeper, "Pseudo")) {
    if (dropped.contains(pseudo->getValueAsDag("Expansion")->getOperatorAsDef(pseudo->getLoc())))
      dropped.insert(pseudo);
  }
  return dropped;
}

}  // namespace npu::tblgen
