//! Random modules with LDS variables, for our planner and as LLVM IR.

use std::fmt::Write;

use amdgpu_abi::lds;
use fastrand::Rng;
use serde_json::{Value, json};

pub struct Module {
    variables: Vec<(String, u32, u32)>,
    functions: Vec<Function>,
}

struct Function {
    name: String,
    kernel: bool,
    uses: Vec<usize>,
    calls: Vec<usize>,
    calls_indirectly: bool,
    address_taken: bool,
}

pub struct Shape {
    pub kernels: usize,
    pub functions: usize,
    pub variables: usize,
    /// A function calls only the next so many, or with `None` any, itself included.
    pub call_window: Option<usize>,
    /// One function in so many calls indirectly, and one has its address taken.
    pub indirect_odds: u32,
}

impl Module {
    pub fn random(rng: &mut Rng, shape: &Shape) -> Self {
        let variable = |index| {
            let align = 1 << if rng.u8(..12) == 0 { rng.u32(5..9) } else { rng.u32(..5) };
            let size = match rng.u8(..10) {
                0 => 0,
                1..5 => rng.u32(1..40),
                _ => align * rng.u32(1..9),
            };
            (format!("v{index}"), size, align)
        };
        let variables = (0..shape.variables).map(variable).collect();
        let function = |index: usize| {
            let kernel = index >= shape.functions;
            let callees = match shape.call_window.filter(|_| !kernel) {
                Some(window) => index + 1..(index / window * window + window).min(shape.functions),
                None => 0..shape.functions,
            };
            let calls = if callees.is_empty() { 0 } else { rng.usize(..3) + usize::from(kernel) };
            Function {
                name: format!("{}{index}", if kernel { "k" } else { "f" }),
                kernel,
                uses: (0..rng.usize(..3)).map(|_| rng.usize(..shape.variables)).collect(),
                calls: (0..calls).map(|_| rng.usize(callees.clone())).collect(),
                calls_indirectly: rng.u32(..shape.indirect_odds) == 0,
                address_taken: !kernel && rng.u32(..shape.indirect_odds) == 0,
            }
        };
        Self { variables, functions: (0..shape.functions + shape.kernels).map(function).collect() }
    }

    pub fn described(&self) -> (Vec<lds::Variable<'_>>, Vec<lds::Function<'_>>) {
        let variables = self.variables.iter();
        let functions = self.functions.iter().map(|f| lds::Function {
            name: &f.name,
            kernel: f.kernel,
            uses: f.uses.iter().map(|&variable| &*self.variables[variable].0).collect(),
            calls: f.calls.iter().map(|&callee| &*self.functions[callee].name).collect(),
            calls_indirectly: f.calls_indirectly,
            address_taken: f.address_taken,
        });
        let variables =
            variables.map(|&(ref name, size, align)| lds::Variable { name, size, align });
        (variables.collect(), functions.collect())
    }

    /// As `amdgpu-abi lds` reads it.
    pub fn json(&self) -> Value {
        let (variables, functions) = self.described();
        let variable =
            |v: &lds::Variable| json!({"name": v.name, "size": v.size, "align": v.align});
        let function = |f: &lds::Function| {
            json!({
                "name": f.name, "kernel": f.kernel, "uses": f.uses, "calls": f.calls,
                "calls_indirectly": f.calls_indirectly, "address_taken": f.address_taken,
            })
        };
        json!({
            "variables": variables.iter().map(variable).collect::<Value>(),
            "functions": functions.iter().map(function).collect::<Value>(),
        })
    }

    /// Each use stores the variable's index, which shows what became of it after lowering.
    pub fn ir(&self) -> String {
        let mut ir = String::from("target triple = \"amdgcn-amd-amdhsa\"\n");
        ir += "@pointer = addrspace(1) global ptr null\n";
        for (name, size, align) in &self.variables {
            let (linkage, value) =
                if *size == 0 { ("external", "") } else { ("internal", " poison") };
            let element = if size % align == 0 { *align.min(&8) } else { 1 };
            let (count, bits) = (size / element, 8 * element);
            let _ = writeln!(
                ir,
                "@{name} = {linkage} addrspace(3) global [{count} x i{bits}]{value}, align {align}"
            );
        }
        let taken: Vec<_> = self
            .functions
            .iter()
            .filter(|f| f.address_taken)
            .map(|f| format!("ptr @{}", f.name))
            .collect();
        let _ = writeln!(
            ir,
            "@taken = addrspace(1) global [{} x ptr] [{}]",
            taken.len(),
            taken.join(", ")
        );
        for function in &self.functions {
            let convention = if function.kernel { "amdgpu_kernel " } else { "" };
            let _ = writeln!(ir, "define {convention}void @{}() {{", function.name);
            for variable in &function.uses {
                let _ = writeln!(
                    ir,
                    "  store volatile i32 {variable}, ptr addrspace(3) @v{variable}, align 1"
                );
            }
            for &callee in &function.calls {
                let _ = writeln!(ir, "  call void @{}()", self.functions[callee].name);
            }
            if function.calls_indirectly {
                ir += "  %target = load ptr, ptr addrspace(1) @pointer\n  call void %target()\n";
            }
            ir += "  ret void\n}\n";
        }
        ir
    }
}

/// The arguments of opt for LLVM's lowering with its defaults.
pub const LOWER: &str = "-mcpu=gfx900 -passes=amdgpu-lower-module-lds";
/// What makes it use the table strategy, and leave alignments alone.
pub const TABLE: &str =
    "-amdgpu-lower-module-lds-strategy=table -amdgpu-super-align-lds-globals=false";
