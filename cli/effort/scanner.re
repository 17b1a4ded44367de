// The lexemes of C, C++, CUDA, OpenCL C and Fortran. No rule looks far ahead and then backs up, so scanning
// takes linear time on any input.
#include "effort/scanner.hpp"

/*!re2c
  re2c:yyfill:enable = 0;
  re2c:sentinel = 0;
  re2c:define:YYCTYPE = "unsigned char";
  re2c:define:YYCURSOR = cursor;
  re2c:define:YYMARKER = marker;

  end     = "\x00";
  newline = "\r"{0,2} "\n" | "\r";
  in_line = [^\r\n\x00];
  // Old editors end a file with Ctrl-Z, and joined files have byte-order marks inside.
  blank   = ([ \t\v\f\x1A] | "\xEF\xBB\xBF" | "\xC2\xA0")+;
  splice  = "\\" [ \t]* newline;
  letter  = [a-zA-Z_$];
  name    = letter (letter | [0-9])*;
  prefix  = "u8" | [uUL];
*/

namespace yoke::effort {

lexeme scan_c(const char*& cursor) {
  const char* marker = cursor;
  /*!re2c
    end                                                     { --cursor; return lexeme::end; }
    blank                                                   { return lexeme::blank; }
    newline                                                 { return lexeme::newline; }
    splice                                                  { return lexeme::continuation; }
    "//" (splice | in_line)*                                { return lexeme::comment; }
    "/*" ([^*\x00] | "*"+ [^*/\x00])* ("*"* | "*"+ "/")     { return lexeme::comment; }
    name                                                    { return lexeme::name; }
    "."? [0-9] (letter | [0-9.] | "'" [0-9a-fA-F] | [eEpP] [+-])*  { return lexeme::number; }
    prefix? "'" (in_line \ ['\\] | "\\" in_line){1,12} "'"  { return lexeme::number; }
    prefix? ["] (in_line \ ["\\] | "\\" in_line | splice)* ["]?    { return lexeme::string; }
    prefix? "R" ["] (in_line \ [ ()\\"]){0,16} "("          { return lexeme::open_string; }
    // Formatters that do not know CUDA write << <.
    "<<" [ \t]{0,4} "<"                                     { return lexeme::launch; }
    "::"                                                    { return lexeme::scope; }
    "->"                                                    { return lexeme::arrow; }
    "#" | "%:"                                              { return lexeme::hash; }
    *                                                       { return lexeme::symbol; }
  */
}

lexeme scan_fortran(const char*& cursor) {
  const char* marker = cursor;
  /*!re2c
    end                                                     { --cursor; return lexeme::end; }
    blank                                                   { return lexeme::blank; }
    newline                                                 { return lexeme::newline; }
    "!" in_line*                                            { return lexeme::comment; }
    "&"                                                     { return lexeme::continuation; }
    name                                                    { return lexeme::name; }
    [0-9] [0-9a-zA-Z_]*                                     { return lexeme::number; }
    "'" (in_line \ ['])* "'" | ["] (in_line \ ["])* ["]     { return lexeme::string; }
    "'" (in_line \ ['])* | ["] (in_line \ ["])*             { return lexeme::open_string; }
    "<<<"                                                   { return lexeme::launch; }
    "::"                                                    { return lexeme::scope; }
    *                                                       { return lexeme::symbol; }
  */
}

lexeme scan_free_margin(const char*& cursor) {
  const char* marker = cursor;
  /*!re2c
    blank? "!" [$@] [a-zA-Z]+                               { return lexeme::sentinel; }
    blank? "!$" / [ \t&]                                    { return lexeme::sentinel; }
    blank? "&"                                              { return lexeme::continuation; }
    ""                                                      { return lexeme::blank; }
  */
}

lexeme scan_fixed_margin(const char*& cursor) {
  const char* marker = cursor;
  /*!re2c
    [!cC*] [$@] [a-zA-Z]+                                   { return lexeme::sentinel; }
    [!cC*] "$" / [ \t0-9]                                   { return lexeme::sentinel; }
    [!cC*]                                                  { return lexeme::comment; }
    " "{5} (in_line \ [ \t0]) | "\t" [1-9] | "&"            { return lexeme::continuation; }
    ""                                                      { return lexeme::blank; }
  */
}

void skip_line(const char*& cursor) {
  /*!re2c
    in_line*                                                { return; }
  */
}

}  // namespace yoke::effort
