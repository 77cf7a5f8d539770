; Divisors and trip counts are sampled where they vary, unless the user wants no data recorded.
; RUN: %opt -passes=cobra-early %s | FileCheck %s --implicit-check-not='call void @cobra.sample'
; RUN: %opt -passes=cobra-early -cobra-no-values %s | FileCheck %s --check-prefix=NONE

; NONE-NOT: cobra.sample.value
; NONE: call void @cobra.sample.target(i64 3,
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

; The probe runs only on the way into the loop, and not when the guard skips it.
; CHECK-LABEL: define void @loops
; CHECK: br i1 %empty, label %{{.*}}, label %[[WAY_IN:.*]]
; CHECK: [[WAY_IN]]:
; CHECK: freeze i64 %count
; CHECK-NEXT: call void @cobra.sample.value(i64 2,
; CHECK-NEXT: br label %loop
define void @loops(i64 %count) {
  %empty = icmp eq i64 %count, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @calls
; CHECK: call void @cobra.sample.target(i64 3,
define void @calls(ptr %target) {
  call void %target()
  ret void
}
