// The teaching ISA. Any run of ordinary characters is a WORD, so that the assembler, which knows what it
// expected, can say what is wrong with it.
grammar Isa;

program : line (NEWLINE line)* EOF;
line : label* statement?;
label : WORD ':';
statement : WORD (',' | operand)*;
operand : WORD ('*' WORD)*;

WORD : ~[ \t\f\u000B\n,:*#]+;
NEWLINE : '\n';
SKIPPED : ([ \t\f\u000B]+ | '#' ~'\n'*) -> skip;
