; A hot division by a value that its loop does not change multiplies by the reciprocal.
; RUN: %opt -passes=cobra-values,verify %s | FileCheck %s
; RUN: %opt -passes=cobra-values -cobra-disable=values %s | FileCheck %s --check-prefix=OFF
; OFF-NOT: reciprocal{{.*}} = udiv
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64"

; The quotient and the remainder share one test and one product. Zero and -1 still divide.
; CHECK-LABEL: @both(
; CHECK: %[[USABLE:.*]] = select i1 %{{.*}}, i64 1, i64
; CHECK: %reciprocal = udiv i64 -1,
; CHECK: icmp eq i64 %d, %[[USABLE]]
; CHECK-COUNT-1: mul i128
; CHECK-NOT: mul i128
; CHECK: %q = sdiv i64 %i, %d
; CHECK-NEXT: %r = srem i64 %i, %d
define void @both(ptr %out, i64 %d, i64 %n) !prof !0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = sdiv i64 %i, %d
  store volatile i64 %q, ptr %out
  %r = srem i64 %i, %d
  store volatile i64 %r, ptr %out
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !1
done:
  ret void
}

; CHECK-LABEL: @changing_or_short(
; CHECK-NOT: i128
; CHECK: ret void
define void @changing_or_short(ptr %field, i32 %d, i32 %n) !prof !0 {
entry:
  br label %changing
changing:
  %divisor = load i32, ptr %field
  %r = urem i32 %n, %divisor
  store i32 %r, ptr %field
  %is_left = icmp ne i32 %r, 0
  br i1 %is_left, label %changing, label %short, !prof !1
short:
  %left = phi i32 [ %n, %changing ], [ %q, %short ]
  %q = udiv i32 %left, %d
  %more = icmp ne i32 %q, 0
  br i1 %more, label %short, label %done, !prof !2
done:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000, i32 1}
!2 = !{!"branch_weights", i32 2, i32 1}
