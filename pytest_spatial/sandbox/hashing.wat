;; Python draws a secret for its string hashes when it starts, and componentize-py gives no way to
;; set PYTHONHASHSEED. So this library puts FNV-1a, which has no secret, in the hash's place
;; before Python starts. A set of strings then has one order in every build.
(module
  (@dylink.0 (mem-info (table 1 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 0 funcref))
  (import "env" "__table_base" (global $slot i32))
  (import "env" "PyHash_GetFuncDef" (func $definition (result i32)))
  (elem (global.get $slot) func $fnv)
  (func (export "__wasm_call_ctors") (i32.store (call $definition) (global.get $slot)))
  (func $fnv (param $at i32) (param $left i32) (result i32) (local $hash i32)
    (local.set $hash (i32.const 0x811c9dc5))
    (loop $bytes
      (if (local.get $left)
        (then
          (local.set $hash (i32.xor (local.get $hash) (i32.load8_u (local.get $at))))
          (local.set $hash (i32.mul (local.get $hash) (i32.const 0x01000193)))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (local.set $left (i32.sub (local.get $left) (i32.const 1)))
          (br $bytes))))
    (local.get $hash)))
