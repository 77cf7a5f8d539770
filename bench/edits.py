"""Edits of the kind that a few weeks of work bring, for the table on drift.

They fall on hot functions, the interpreter loops among them, and leave the output as it is.
"""

from editing import Edit

NOTICE = "/*\n" + " * A longer notice, which moves every line below it.\n" * 12 + " */"

LUA_EDITS = [
    *(Edit(file, "", "#include", NOTICE) for file in ("lvm.c", "ltable.c", "lgc.c", "lapi.c")),
    # A new instruction, in the middle of the interpreter.
    Edit("lopcodes.h", "OP_VARARGPREP,", "OP_EXTRAARG/*", "OP_SWAP,"),
    Edit("lopcodes.c", "", "/* OP_EXTRAARG */", " ,opmode(0, 0, 0, 0, 1, iABC)"),
    Edit("ljumptab.h", "", "&&L_OP_EXTRAARG", "&&L_OP_SWAP,"),
    Edit("lvm.c", "void luaV_execute", "vmcase(OP_GETUPVAL)", """\
      vmcase(OP_SWAP) {
        StkId rb = RB(i);
        if (ra != rb) {
          TValue saved;
          setobj(L, &saved, s2v(ra));
          setobjs2s(L, ra, rb);
          setobj2s(L, rb, &saved);
        }
        vmbreak;
      }"""),
    # New checks.
    Edit("lvm.c", "vmcase(OP_CALL)", "savepc(L);", """\
        if (L->top > L->stack_last + EXTRA_STACK)
          luaG_runerror(L, "too many arguments");"""),
    Edit("lvm.c", "vmcase(OP_NEWTABLE)", "pc++;", """\
        if (c > (1 << 28))
          luaG_runerror(L, "table constructor too large");"""),
    Edit("lvm.c", "vmcase(OP_FORLOOP)", "chgivalue(s2v(ra + 1)", """\
            if (step == 0)
              luaG_runerror(L, "the loop's step was overwritten");"""),
    Edit("ldo.c", "CallInfo *luaD_precall", "checkstackGCp", """\
      if (p->code == NULL)
        luaG_runerror(L, "function has no code");"""),
    Edit("ltable.c", "void luaH_newkey", "mp = mainpositionTV", """\
  if (t->lsizenode > MAXHBITS)
    luaG_runerror(L, "damaged table");"""),
    # Early returns.
    Edit("lvm.c", "int luaV_equalobj", "if (ttypetag(t1) !=", """\
  if (t1 == t2 && !ttisfloat(t1))
    return 1;"""),
    Edit("lvm.c", "int luaV_lessthan", "if (ttisnumber(l)", """\
  if (ttisinteger(l) && ttisinteger(r))
    return ivalue(l) < ivalue(r);"""),
    Edit("lgc.c", "static GCObject **sweeplist", "for (i = 0;", """\
  if (*p == NULL) {
    if (countout)
      *countout = 0;
    return NULL;
  }"""),
    # New switch cases.
    Edit("ltable.c", "const TValue *luaH_get (", "case LUA_VNIL:", """\
    case LUA_VLNGSTR: return luaH_getstr(t, tsvalue(key));"""),
    Edit("lstrlib.c", "luaL_error(ms->L, \"pattern too complex\")", "case '$':", """\
      case '\\x1b': {
        luaL_error(ms->L, "reserved character in pattern");
        break;
      }"""),
    # Added statements.
    Edit("lstring.c", "", "static TString *internshrstr", "size_t luaS_reused;"),
    Edit("lstring.c", "static TString *internshrstr", "if (isdead(g, ts))", "      luaS_reused++;"),
    Edit("lvm.c", "", "void luaV_execute", "size_t luaV_concatenated;"),
    Edit("lvm.c", "vmcase(OP_CONCAT)", "L->top = ra + n;", "        luaV_concatenated += n;"),
]

SQLITE_EDITS = [
    Edit("sqlite3.c", "", "#define SQLITE_CORE", NOTICE + "\nunsigned long rowsSeen, pagesSeen;"),
    # A new instruction, in the middle of the interpreter.
    Edit("sqlite3.c", "", "case OP_Integer: {", """\
case OP_Abortable+1: {
  pOut = out2Prerelease(p, pOp);
  if( pOp->p1 ){
    pOut->u.i = db->nChange;
  }else{
    pOut->u.i = db->nTotalChange;
  }
  break;
}"""),
    # New checks.
    Edit("sqlite3.c", "case OP_Column: {", "p2 = (u32)pOp->p2;", """\
  if( pC==0 || pOp->p2<0 ){
    rc = SQLITE_CORRUPT_BKPT;
    goto abort_due_to_error;
  }"""),
    Edit("sqlite3.c", "case OP_MakeRecord: {", "pLast = &pData0[", """\
  if( nField>2*SQLITE_MAX_COLUMN ) goto too_big;"""),
    Edit("sqlite3.c", "static int moveToChild(", "pCur->info.nSize = 0;", """\
  if( newPgno==pCur->pPage->pgno ){
    return SQLITE_CORRUPT_BKPT;
  }
  pagesSeen++;"""),
    Edit("sqlite3.c", "static int sqlite3Step(Vdbe *p){", "if( p->eVdbeState!=", """\
  if( p->nOp<=0 ){
    sqlite3ErrorWithMsg(db, SQLITE_MISUSE, "empty statement");
    return SQLITE_MISUSE_BKPT;
  }"""),
    Edit("sqlite3.c", "int bSkip                       /* If true", "if( bSkip ){", """\
  if( nKey1<1 ){
    pPKey2->errCode = (u8)SQLITE_CORRUPT_BKPT;
    return 0;
  }"""),
    # Early returns.
    Edit("sqlite3.c", "static int patternCompare(", "while( (c = Utf8Read(zPattern))", """\
  if( zPattern[0]==0 ){
    return zString[0] ? SQLITE_NOMATCH : SQLITE_MATCH;
  }"""),
    Edit("sqlite3.c", "void *sqlite3Malloc(u64 n){", "if( n==0 ||", """\
  if( sqlite3GlobalConfig.m.xMalloc==0 ) return 0;"""),
    # A new switch case.
    Edit("sqlite3.c", "static int vdbeRecordCompareInt(", "case 8:", """\
    case 11:
      pPKey2->errCode = (u8)SQLITE_CORRUPT_BKPT;
      return 0;"""),
    # An added statement.
    Edit("sqlite3.c", "\nnext_tail:", "p->aCounter[pOp->p5]++;", "    rowsSeen++;"),
]
