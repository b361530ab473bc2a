// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {Ownable2Step} from "@openzeppelin/contracts/access/Ownable2Step.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Pausable} from "@openzeppelin/contracts/utils/Pausable.sol";

/// @title SettlementVault
/// @notice Holds a treasury's USDC and pays it to listed partners, at most once for each sequence number,
/// and no more in a day than its owner allows.
/// @dev Assumes that the token moves exactly the amount asked or reverts, and that the operator gives each transfer
/// one sequence number for life: the vault remembers sequences, not transfer ids.
contract SettlementVault is Ownable2Step, Pausable {
    using SafeERC20 for IERC20;

    /// @notice How far one call can raise the sequence ceiling, so that a stolen key cannot use up the numbers.
    uint256 public constant SEQUENCE_STEP_MAX = 1 << 24;

    IERC20 public immutable usdc;

    /// @notice The hot key. All that it can do is settle to a listed partner.
    address public operator;

    /// @dev Shares the operator's slot, which every settlement reads anyway.
    uint96 private _sequenceCeiling;

    /// @notice The most that can be settled in one UTC day, in the token's smallest unit.
    uint96 public dailyLimit;

    /// @dev What was settled on `_day`, which counts days since 1970. Both share the limit's slot.
    uint96 private _settledOnDay;
    uint32 private _day;

    mapping(address partner => bool) public isPartner;

    /// @notice Bit `sequence & 255` of word `sequence >> 8` is set once that sequence has been paid.
    mapping(uint256 index => uint256) public settledWord;

    event Settled(bytes16 indexed transferId, address indexed partner, uint256 amount);
    event PartnerSet(address indexed partner, bool listed);
    event OperatorSet(address indexed operator);
    event DailyLimitSet(uint256 limit);
    event Withdrawn(address indexed to, uint256 amount);

    error AlreadySettled(uint256 sequence);
    error PartnerNotListed(address partner);
    error SequenceTooHigh(uint256 sequence);
    error DailyLimitExceeded(uint256 amount, uint256 left);
    error NotOperator();
    error InvalidPartner(address partner);
    error InvalidToken(address token);
    error OwnershipCannotBeRenounced();

    modifier onlyOperator() {
        if (msg.sender != operator) revert NotOperator();
        _;
    }

    /// @param partners Listed from the start, so that the owner's cold key is not needed to deploy.
    constructor(IERC20 usdc_, address owner_, address operator_, address[] memory partners, uint96 dailyLimit_)
        Ownable(owner_)
    {
        if (address(usdc_).code.length == 0) revert InvalidToken(address(usdc_));
        usdc = usdc_;
        _setOperator(operator_);
        _setDailyLimit(dailyLimit_);
        for (uint256 i; i < partners.length; ++i) {
            _setPartner(partners[i], true);
        }
    }

    /// @notice Pays a partner for many transfers with one USDC transfer. If any was paid before, none is paid.
    /// @param payments Each is transfer id (high 16 bytes) | sequence (6 bytes) | amount (low 10 bytes).
    /// Any order is safe; ascending sequences are cheapest.
    function settle(address partner, bytes32[] calldata payments) external onlyOperator whenNotPaused {
        if (!isPartner[partner]) revert PartnerNotListed(partner);
        if (payments.length == 0) return;

        uint256 total;
        uint256 highest;
        // Neighbouring sequences share a word, which is stored only when the loop leaves it.
        uint256 index = _sequenceOf(payments[0]) >> 8;
        uint256 word = settledWord[index];

        for (uint256 i; i < payments.length; ++i) {
            bytes32 payment = payments[i];
            uint256 sequence = _sequenceOf(payment);
            if (sequence >> 8 != index) {
                settledWord[index] = word;
                index = sequence >> 8;
                word = settledWord[index];
            }
            if (word & _bitOf(sequence) != 0) revert AlreadySettled(sequence);
            word |= _bitOf(sequence);
            if (sequence > highest) highest = sequence;

            uint256 amount = uint80(uint256(payment));
            // No calldata is long enough for 80-bit amounts to overflow 256 bits.
            unchecked {
                total += amount;
            }
            emit Settled(bytes16(payment), partner, amount);
        }

        settledWord[index] = word;
        _raiseCeiling(highest);
        _spend(total);
        usdc.safeTransfer(partner, total);
    }

    function isSettled(uint256 sequence) external view returns (bool) {
        return settledWord[sequence >> 8] & _bitOf(sequence) != 0;
    }

    /// @notice One more than the highest sequence ever settled. A database that knows fewer is behind the chain.
    function sequenceCeiling() external view returns (uint256) {
        return _sequenceCeiling;
    }

    /// @notice What can still be settled before midnight UTC.
    function leftToday() public view returns (uint256) {
        uint256 settled = _settledToday();
        return settled < dailyLimit ? dailyLimit - settled : 0;
    }

    /// @notice Takes effect at once, and what has been settled today still counts against it.
    function setDailyLimit(uint96 limit) external onlyOwner {
        _setDailyLimit(limit);
    }

    function setPartner(address partner, bool listed) external onlyOwner {
        _setPartner(partner, listed);
    }

    /// @param operator_ The zero address leaves nobody able to settle.
    function setOperator(address operator_) external onlyOwner {
        _setOperator(operator_);
    }

    function pause() external onlyOwner {
        _pause();
    }

    function unpause() external onlyOwner {
        _unpause();
    }

    /// @notice Works while paused, so that the owner can stop a stolen hot key and then empty the vault.
    function withdraw(address to, uint256 amount) external onlyOwner {
        emit Withdrawn(to, amount);
        usdc.safeTransfer(to, amount);
    }

    /// @notice Always reverts: without an owner, the USDC could never be withdrawn.
    function renounceOwnership() public pure override {
        revert OwnershipCannotBeRenounced();
    }

    function _raiseCeiling(uint256 highest) private {
        if (highest < _sequenceCeiling) return;
        if (highest - _sequenceCeiling >= SEQUENCE_STEP_MAX) revert SequenceTooHigh(highest);
        _sequenceCeiling = uint96(highest + 1);
    }

    function _spend(uint256 amount) private {
        uint256 left = leftToday();
        if (amount > left) revert DailyLimitExceeded(amount, left);
        // The sum is no more than a limit that has been in force, so it fits.
        _settledOnDay = uint96(_settledToday() + amount);
        _day = uint32(block.timestamp / 1 days);
    }

    function _settledToday() private view returns (uint256) {
        return _day == block.timestamp / 1 days ? _settledOnDay : 0;
    }

    function _setDailyLimit(uint96 limit) private {
        dailyLimit = limit;
        emit DailyLimitSet(limit);
    }

    function _setPartner(address partner, bool listed) private {
        // Settling to the vault itself would announce payments that moved no money.
        if (partner == address(0) || partner == address(this)) revert InvalidPartner(partner);
        isPartner[partner] = listed;
        emit PartnerSet(partner, listed);
    }

    function _setOperator(address operator_) private {
        operator = operator_;
        emit OperatorSet(operator_);
    }

    function _sequenceOf(bytes32 payment) private pure returns (uint256) {
        return uint48(uint256(payment) >> 80);
    }

    function _bitOf(uint256 sequence) private pure returns (uint256) {
        return 1 << (sequence & 255);
    }
}
