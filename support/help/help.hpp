// What every program offers beside its own options.
#pragma once

#include <CLI/CLI.hpp>

namespace yoke::support {

/// Gives `program` --version, the layout of --help, advice on a mistyped name, and the unlisted
/// `--write-help FOLDER`, which writes its man pages and shell completion there as under /usr/share. Call it
/// before adding subcommands.
///
/// A footer is made of sections: a heading such as "Examples:", and then indented lines. An option's type
/// name says how its value is completed: FILE, FOLDER, or one that starts with HOST. The value of an N or
/// a SECONDS is decimal, however it is written.
void add_help(CLI::App& program);

}  // namespace yoke::support
