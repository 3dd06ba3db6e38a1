//! FASTA, FASTQ and lines as they are wrapped, annotated and joined.

use anyhow::Result;
use readers::input;
use readers::records::EXTENSIONS;

use crate::{decoded, gives, refuses};

/// Reads a file with this `extension`, and writes each record as `name:text`.
fn named(extension: &str) -> impl Fn(&[u8]) -> Result<String> {
    let is_named = input::is_named(format!("a.{extension}.GZ").as_ref(), EXTENSIONS);
    move |file| {
        let records = readers::records::read(&decoded(file)?, is_named, false)?;
        Ok(Vec::from_iter(records.iter().map(|one| format!("{}:{}", one.name, one.text))).join(" "))
    }
}

#[test]
fn sequences_may_be_wrapped_or_empty() {
    let files = [
        ">a x\nAC\nGT\n>b\n>c\nN\n",
        "\n;note\n>a\tx\n\nAC GT \n# gap\n>b\n\n>c\nN\n\n",
        "\u{FEFF}>a\nACGT\n\u{FEFF}>b\n>c\nN\n",
        "@a x\nACGT\n+\nIIII\n@b\n\n+\n\n@c\nN\n+c\n+\n",
        "# note\n@a\nAC\nG\nT\n+\n@I\n+\n#\n@b\n\n+\n\n@c\nN\n+\n;\n",
        "\n@a\nACGT\n+\n@III\n--\n@b\n\n+\n\n\n@c\nN\n+\nI\n\n",
    ];
    files.iter().for_each(|file| gives(named(""), file, "a:ACGT b: c:N"));
}

#[test]
fn other_text_is_a_string_on_each_line() {
    gives(named(""), "@ann\n\n@bob \n", "1:@ann 3:@bob ");
    gives(named(""), "#a\n#b\n", "1:#a 2:#b");
    gives(named("fa"), "Mill\n\u{FEFF}Mill\n", "1:Mill 2:Mill");
    assert_eq!(readers::records::read(">a\nAC\n", true, true).unwrap()[0].text, ">a");
}

#[test]
fn the_lines_of_grep_are_gaps_only_in_an_alignment() {
    gives(named(""), ">x-1\nGATT\n--\n>y-1\nGATT\n", "x-1:GATT y-1:GATT");
    gives(named(""), ">x\nGA\n--\n>y\nG-\nAT\n", "x:GA-- y:G-AT");
}

#[test]
fn broken_records_are_refused() {
    for glued in ["TA>y more\nGA\n", "@y\nGA\n+\nII\n"] {
        refuses(named(""), &format!(">x\n\nGAT\n{glued}"), "line 4: a header runs into");
    }
    for last in ["@b\nAC\n+\nI\n", "@b\nAC\n+\nIII\n", "@b\nAC\n", "@b\n"] {
        refuses(named(""), &format!("@a\nA\n+\nI\n{last}"), "line 5: the record needs as many");
    }
    refuses(named("fasta"), "My genes\n>x\nGA\n", "line 1: a record must start with >");
}
