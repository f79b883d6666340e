// A model may name other files, such as its weights. It must not thereby be able to read any file on the machine.
#pragma once

#include <string>

namespace npu {

// The path of the plain file `name`, in or below the folder of `owner`. One that lies elsewhere, once links are
// followed, is an `Error`. A download cache makes links of both a model and its data, so the folder of the owner's
// target counts too.
std::string file_beside(const std::string& owner, const std::string& name);

}  // namespace npu
