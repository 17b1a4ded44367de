// A plugin that keeps clang-tidy's checks out of system headers. Without it, clang-tidy 19 spends most of its
// time there and then drops what it found. The compiler's warnings and the static analyser are unaffected.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

struct narrowing : clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    const clang::SourceManager& sources = context.getSourceManager();
    std::vector<clang::Decl*> own;
    for (clang::Decl* each : context.getTranslationUnitDecl()->noload_decls()) {
      if (each->getLocation().isValid() && !sources.isInSystemHeader(each->getLocation()))
        own.push_back(each);
    }
    context.setTraversalScope(own);
  }
};

struct action : clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<narrowing>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<action> entry("own-code",
                                                       "Check only the project's own declarations");

}  // namespace
