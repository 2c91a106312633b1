#include "cli/sql/prompt.h"

#include <histedit.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>

#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "server/places.h"
#include "sql/script.h"

namespace carbon::cli {
namespace {

constexpr int history_entries = 1000;

class LineEditor {
 public:
  LineEditor() {
    // NOLINTBEGIN(concurrency-mt-unsafe): a command has one thread
    if (std::setlocale(LC_CTYPE, "") == nullptr || MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
    // The library's own default is inside the toolchain, which an installed Carbon does not have.
    ::setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
    // NOLINTEND(concurrency-mt-unsafe)
    editor_ = el_init("carbon", stdin, stderr, stderr);
    el_set(editor_, EL_CLIENTDATA, this);
    el_set(editor_, EL_PROMPT, &LineEditor::prompt_of);
    el_set(editor_, EL_EDITOR, "emacs");
    el_set(editor_, EL_HIST, ::history, history_);
    el_set(editor_, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    ::history(history_, &event_, H_SETSIZE, history_entries);
    ::history(history_, &event_, H_SETUNIQUE, 1);
    ::history(history_, &event_, H_LOAD, file_.c_str());
  }
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  ~LineEditor() {
    el_end(editor_);
    history_end(history_);
  }

  /// Fails with gone for Ctrl-C, and with not_found at the end of the input.
  Result<std::string> read(std::string prompt) {
    prompt_ = std::move(prompt);
    struct sigaction interrupt{};
    struct sigaction usual{};
    interrupt.sa_handler = [](int) {};
    ::sigaction(SIGINT, &interrupt, &usual);
    // The library would show the prompt first, and lose a Ctrl-D that comes before it takes the terminal over.
    el_set(editor_, EL_PREP_TERM, 1);
    int count = 0;
    const char* line = el_gets(editor_, &count);
    const bool interrupted = count < 0 && errno == EINTR;
    ::sigaction(SIGINT, &usual, nullptr);
    if (line != nullptr) return line;
    fmt::print(stderr, "\n");
    return interrupted ? gone("") : not_found("");
  }

  /// Without a place for the file, the history lasts for this run.
  void remember(const std::string& entry) {
    ::history(history_, &event_, H_ENTER, entry.c_str());
    if (!file_.empty() && make_private_folder(file_.parent_path())) ::history(history_, &event_, H_SAVE, file_.c_str());
  }

 private:
  static char* prompt_of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<LineEditor*>(self)->prompt_.data();
  }

  const std::filesystem::path file_ = server::sql_history_file().value_or("");
  History* history_ = history_init();
  HistEvent event_{};
  EditLine* editor_ = nullptr;
  std::string prompt_;
};

bool asks_to_leave(std::string_view line) {
  const std::string word = to_lower(without_trailing(trim(line), ';'));
  return word == "exit" || word == "quit" || word == "\\q";
}

}  // namespace

void prompt_for_statements(const std::string& tenant, const sql::Engine& engine,
                           const std::function<Result<void>(const std::string&)>& run) {
  fmt::print(stderr, "SQL on {}. End a statement with a semicolon; Ctrl-C cancels it, and Ctrl-D leaves.\n",
             engine.name);
  LineEditor editor;
  std::string unfinished;
  while (true) {
    const Result<std::string> line = editor.read(unfinished.empty() ? printable(tenant) + "> " : "... ");
    if (failed_with(line, ErrorKind::not_found) || (line && unfinished.empty() && asks_to_leave(*line))) return;
    const sql::Script script = sql::split_script(line ? unfinished + *line : "", engine.dialect);
    unfinished = script.rest.text;
    for (const sql::Script::Piece& statement : script.statements) {
      editor.remember(statement.text + ';');
      const Result<void> outcome = run(statement.text);
      if (outcome) continue;
      print_failure(outcome.error());
      break;
    }
  }
}

}  // namespace carbon::cli
