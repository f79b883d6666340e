// What source says of a section by its name and its letters. The assembler applies these conventions, the disassembler
// undoes them, and the linker keeps to them where a script makes a section.
#pragma once

#include <llvm/BinaryFormat/ELF.h>

#include "asm/object/object.h"

namespace npu::object {

// Each spelling stands for the value at the same index.
constexpr std::string_view kFlagLetters = "awxMSR";
constexpr uint32_t kFlags[] = {llvm::ELF::SHF_ALLOC, llvm::ELF::SHF_WRITE,   llvm::ELF::SHF_EXECINSTR,
                               llvm::ELF::SHF_MERGE, llvm::ELF::SHF_STRINGS, llvm::ELF::SHF_GNU_RETAIN};
constexpr std::string_view kTypeNames[] = {"progbits", "nobits", "note"};
constexpr uint32_t kTypes[] = {llvm::ELF::SHT_PROGBITS, llvm::ELF::SHT_NOBITS, llvm::ELF::SHT_NOTE};

// An empty section with the type, flags and space that its name implies.
Section usual_section(const isa::Isa& isa, std::string_view name);

// What a `.buffer` gets, unless it asks for something else.
constexpr uint32_t kBufferAlignment = 16;
SpaceId usual_buffer_space(const isa::Isa& isa);

std::string buffer_section_name(const isa::Isa& isa, SpaceId space, std::string_view symbol);

}  // namespace npu::object
