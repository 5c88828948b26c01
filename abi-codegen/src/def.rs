//! The X-macro table that LLVM-style code includes.

use amdgpu_abi_spec::Model;

use crate::text::{LICENCE, NOTICE};

/// The `.def` table: one `AMDGPU_IMPLICIT_ARG` line per layout and hidden argument.
pub fn def_table(model: &Model) -> String {
    let mut out = format!(
        "/* {LICENCE}
 * {NOTICE}
 *
 * AMDGPU_IMPLICIT_ARG(layout, name, offset, size, metadata kind, LLVM attribute or \"\")
 *
 * Define the macro, then include this file, which undefines it again. Arguments that share a
 * field have a line each.
 */

#ifndef AMDGPU_IMPLICIT_ARG
#error \"define AMDGPU_IMPLICIT_ARG before including this file\"
#endif
"
    );
    for layout in &model.layouts {
        let named = layout.name.strip_prefix('v').and_then(|number| number.parse().ok());
        let number: u8 =
            named.filter(|n| layout.versions.contains(n)).unwrap_or(layout.versions[0]);
        out.push('\n');
        for field in &layout.record.fields {
            for kind in model.kinds_of(field) {
                out += &format!(
                    "AMDGPU_IMPLICIT_ARG({number}, {}, {}, {}, \"{}\", \"{}\")\n",
                    kind.name,
                    field.offset,
                    field.ty.size(),
                    kind.metadata_name,
                    kind.attribute.as_deref().unwrap_or_default(),
                );
            }
        }
    }
    out + "\n#undef AMDGPU_IMPLICIT_ARG\n"
}
