; Divisors are sampled where they vary, unless the user wants no data recorded.
; RUN: %opt -passes=cobra-early -cobra-all-values %s | FileCheck %s --implicit-check-not='call void @cobra.sample'
; RUN: %opt -passes=cobra-early -cobra-no-values %s | FileCheck %s --check-prefix=NONE

; NONE-NOT: cobra.sample.value
; NONE: call void @cobra.sample.target(i64 2,
; NONE-NOT: cobra.sample.value

; CHECK-LABEL: define i32 @divides
; CHECK: sext i32
; CHECK-NEXT: call void @cobra.sample.value(i64 0,
; CHECK-NEXT: sdiv
; CHECK: zext i32
; CHECK-NEXT: call void @cobra.sample.value(i64 1,
; CHECK-NEXT: urem
define i32 @divides(i32 %number, i32 %divisor) {
  %signed = sdiv i32 %number, %divisor
  %unsigned = urem i32 %signed, %divisor
  %constant = udiv i32 %unsigned, 10
  ret i32 %constant
}

; CHECK-LABEL: define void @calls
; CHECK: call void @cobra.sample.target(i64 2,
define void @calls(ptr %target) {
  call void %target()
  ret void
}
