; Only so many loops of one function are copied, and a remark says why the next is not.
; RUN: %opt -passes='always-inline,cobra-values' -pass-remarks=cobra -pass-remarks-missed=cobra %s 2>&1 >/dev/null | FileCheck %s

; CHECK-COUNT-16: values: many: copied the loop for the divisor 10
; CHECK: values: many: did not specialise on the divisor: too many loops of the function were copied
define void @many(ptr %divisors, ptr %out) !prof !0 {
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  call void @one(ptr %divisors, ptr %out)
  ret void
}

define internal void @one(ptr %divisors, ptr %out) alwaysinline !prof !0 {
  %divisor = load volatile i32, ptr %divisors
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %part = udiv i32 %i, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  store volatile i32 %part, ptr %out
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 1000
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000, i32 1}
